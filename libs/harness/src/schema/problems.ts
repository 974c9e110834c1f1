import { pointerTo } from '@synod/contracts';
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
    super(problems.map(({ path, message }) => `${pointerTo(path) || '/'} ${message}`).join('; '));
  }

  static at(path: Path, message: string): SchemaError {
    return new SchemaError([{ path, message }]);
  }
}
