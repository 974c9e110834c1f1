import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { limits, ORG_PATTERN, Refusal, SECRET_NAME } from '@synod/contracts';
import { decode } from '@synod/harness';
import { Webhook } from 'standardwebhooks';

/** `problem` completes a sentence about the secret, and must not quote its value. */
export function unusableSecret(org: string, name: string, problem: string): Refusal {
  return new Refusal(
    'secret.missing',
    `The secret "${name}" ${problem}.`,
    `Put its value in the file ${org}/${name} under the connector's SYNOD_SECRETS_DIR. With synod dev, use synod secrets set.`,
    { secret: name },
  );
}

/** Why Standard Webhooks could neither sign nor verify with a secret, if it could not. */
export function faultOfSigningSecret(secret: string): string | undefined {
  try {
    new Webhook(secret);
    return undefined;
  } catch {
    return 'is not whsec_ and base64, as Standard Webhooks needs';
  }
}

/** Reads a secret's file at each use, so that whatever fills the folder can also rotate it. */
export class Secrets {
  constructor(private readonly dir: string | undefined) {}

  /** Refuses with `secret.missing`. The value must go into no event, answer, log or span. */
  async read(org: string, name: string): Promise<string> {
    const refuse = (problem: string): never => {
      throw unusableSecret(org, name, problem);
    };
    const unreadable = ({ code }: NodeJS.ErrnoException): never =>
      refuse(code === 'ENOENT' ? 'is not set' : `cannot be read (${code})`);
    if (this.dir === undefined) return refuse('cannot be read, since SYNOD_SECRETS_DIR is not set');
    if (!ORG_PATTERN.test(org) || !SECRET_NAME.test(name)) return refuse('is not a valid name');

    const path = join(this.dir, org, name);
    const file = await stat(path).catch(unreadable);
    if (!file.isFile()) return refuse('is not a file');
    if (file.size > limits.secret_bytes.max) return refuse(`is larger than ${limits.secret_bytes.max} bytes`);
    const text = decode(await readFile(path).catch(unreadable)) ?? refuse('is not text');
    // HTTP drops the spaces around a header's value, and what is sent must be what is redacted.
    return text.trim() || refuse('is empty');
  }
}
