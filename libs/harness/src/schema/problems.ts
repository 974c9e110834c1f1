import type { Path } from '../finding.ts';

/** Something that is wrong with a schema itself. */
export interface SchemaProblem {
  path: Path;
  /** Finishes a sentence that starts with the path. */
  message: string;
}

/** A schema that does not compile. */
export class SchemaError extends Error {
  override readonly name = 'SchemaError';

  constructor(readonly problems: SchemaProblem[]) {
    super(problems.map(({ path, message }) => `${toPointer(path) || '/'} ${message}`).join('; '));
  }

  static at(path: Path, message: string): SchemaError {
    return new SchemaError([{ path, message }]);
  }
}

export function toPointer(path: Path): string {
  return path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
