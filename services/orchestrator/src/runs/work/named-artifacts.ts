import type { Lease, Run } from '../state.ts';
import { contextMentions } from './context.ts';

/** An id cannot be guessed, so one that stands anywhere in a context was put there by someone who had it. */
export function namesArtifact(run: Run, lease: Lease, artifactId: string): boolean {
  return contextMentions(run, lease, artifactId);
}
