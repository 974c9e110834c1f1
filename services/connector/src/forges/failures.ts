import { type Failure, isJsonObject, isTransientStatus, Refusal, withoutMiddle } from '@synod/contracts';
import type { Line } from '../connections/line.ts';
import { jsonIn } from '../outbound/replies.ts';
import { ForgeError } from './adapters/forge.ts';

const REASON_CHARS = 500;

export function passingTrouble(message: string): Refusal {
  return new Refusal('connection.failed', message, 'That usually passes by itself.');
}

/** Throws unless the answer is a success, and JSON or empty. */
export function checkAnswer({ status, ok, headers }: Response, text: string): void {
  if (isTransientStatus(status)) throw passingTrouble(`The forge answered with the status ${status}.`);
  const isJson = /json/.test(headers.get('content-type') ?? '');
  if (ok && (isJson || text === '')) return;
  if (status < 400) {
    const message = `The answer, with the status ${status}, is not that of a forge's API. Check the connection's url and type.`;
    throw new ForgeError(status, message);
  }
  const body = jsonIn(text);
  const said = isJsonObject(body) ? [body.message, body.error_description ?? body.error, body.errors] : [];
  const reason = said
    .flat()
    .map((part) => (isJsonObject(part) && part.message) || part)
    .filter(Boolean)
    .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join(': ');
  const quoted = reason && ` (${withoutMiddle(reason, REASON_CHARS)})`;
  throw new ForgeError(status, `The forge answered with the status ${status}${quoted}.`);
}

/** `subject` is what the work was about, such as a repository. */
export function failureOf({ status, message }: ForgeError, { connection }: Line, subject: string): Failure {
  const { key, secret, app_id } = connection;
  const details = { status, connection: key };
  if (status === 401) {
    const advice = `The credential of the connection "${key}" is wrong, expired or revoked. Renew its secret, "${secret}".`;
    return { code: 'forge.unauthorized', message: `${advice} ${message}`, details };
  }
  if (status === 403) {
    const advice = `The credential of the connection "${key}" lacks a permission for ${subject}.`;
    return { code: 'forge.unauthorized', message: `${advice} ${message}`, details };
  }
  if (status === 404 || status === 410) {
    const reason = app_id === null ? 'may not see it' : 'has an App that is not installed there';
    const advice = `The forge does not have ${subject}, or the connection "${key}" ${reason}.`;
    return { code: 'forge.not_found', message: advice, details };
  }
  return { code: 'forge.refused', message: `A call about ${subject} failed. ${message}`, details };
}
