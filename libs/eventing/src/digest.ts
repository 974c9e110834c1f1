import { hash } from 'node:crypto';

export function sha256(content: string | Uint8Array): string {
  return hash('sha256', content, 'hex');
}

/** The key of the stream that these names stand for, on any replica. */
export function streamKeyOf(...names: (string | number | null)[]): string {
  return sha256(JSON.stringify(names)).slice(0, 24);
}
