import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { limits } from '@synod/contracts';
import { decode, NOT_TEXT } from '@synod/harness/decode';
import { CommandError, codeOf, messageOf } from '../command-error.ts';
import { type Invocation, unlessStopped } from '../invocation.ts';

/** A request's limit, in UTF-16. Reading stops here, as the file may be a device without an end. */
const LARGEST_FILE_BYTES = 2 * limits.request_bytes.max;

const reasons: Record<string, string> = {
  ENOENT: 'There is no such file.',
  EISDIR: 'It is a folder.',
  EACCES: 'Permission is denied.',
};

export type Files = Pick<Invocation, 'workingDir' | 'input' | 'stop'>;

export function nameOf(file: string): string {
  return file === '-' ? 'stdin' : file;
}

/** `-` is stdin. */
export async function readBytes({ workingDir, input, stop }: Files, file: string): Promise<Uint8Array> {
  const source = file === '-' ? input() : createReadStream(resolve(workingDir, file));
  const bytes = await unlessStopped(stop, collect(source)).catch((error: unknown) => {
    throw new CommandError(
      `Cannot read ${nameOf(file)}. ${reasons[String(codeOf(error))] ?? messageOf(error)}`,
    );
  });
  if (!bytes) throw stop.reason;
  return bytes;
}

export async function readText(files: Files, file: string): Promise<string> {
  const text = decode(await readBytes(files, file));
  if (text !== undefined) return text;
  throw new CommandError(`${nameOf(file)}:1:1: ${NOT_TEXT} Save it as UTF-8.`);
}

async function collect(source: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > LARGEST_FILE_BYTES)
      throw new Error(`It passes the limit request_bytes of ${limits.request_bytes.max}.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
