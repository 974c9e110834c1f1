import { REFERENCE } from '../nodes/child-run.ts';
import type { HarnessDocument } from './shape.ts';

/** A harness that a `child_run` node names. Without a version, it means the live one. */
export interface ChildReference {
  node: string;
  /** As written. */
  reference: string;
  harness: string;
  version?: number;
}

/** It passes over what is malformed, so it also reads a draft. */
export function childReferencesOf({ nodes }: HarnessDocument): ChildReference[] {
  return Object.entries(nodes).flatMap(([node, { type, config }]) => {
    const [reference, harness, version] =
      (type === 'child_run' && REFERENCE.exec(String(config?.harness ?? ''))) || [];
    return reference && harness
      ? [{ node, reference, harness, version: version ? Number(version) : undefined }]
      : [];
  });
}
