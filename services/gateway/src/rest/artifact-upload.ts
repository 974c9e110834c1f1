import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import {
  affinityOf,
  argumentReader,
  artifactIdOf,
  type Call,
  type Caller,
  hasRoleSomewhere,
  type Input,
  isRefusal,
  LEASE_TOKEN_HEADER,
  leaseRequired,
  limitExceeded,
  limits,
  newKey,
  putArtifact,
  Refusal,
  recordUpload,
  type StoredContent,
  UNLEASED_UPLOADERS,
} from '@synod/contracts';
import { type BlobRef, callMethod, type Environment, fromStore } from '@synod/eventing';
import { authorise } from '../dispatcher.ts';
import type { Exchange } from '../http/exchange.ts';
import { recordRefusals } from '../refused-calls.ts';

export const UPLOAD_QUERY = ['name', 'media_type', 'run_id', 'team', 'work_item_id', 'idempotency_key'];
/** What curl says of a body that it knows nothing about. */
const UNMEANT_TYPE = 'application/x-www-form-urlencoded';

const readArguments = argumentReader(putArtifact);

/** `POST /v1/artifacts`. The body flows into the blob store, and only then does the orchestrator record it. */
export async function serveUpload(exchange: Exchange, env: Environment, caller: Caller): Promise<void> {
  try {
    await upload(exchange, env, caller);
  } catch (error) {
    const args = { lease_token: exchange.header(LEASE_TOKEN_HEADER) };
    await recordRefusals(env, { op: putArtifact, args, caller }, { error });
    throw error;
  }
}

async function upload(exchange: Exchange, env: Environment, caller: Caller): Promise<void> {
  authorise(caller, putArtifact);
  const input = readArguments(argumentsOf(exchange));
  checkBeforeBody(exchange, input, caller);

  const key = newKey(env.clock.now());
  const call: Call = { key, operation: putArtifact.name, caller, ...exchange.trace() };
  const blob = { org: caller.org, id: artifactIdOf(key) };
  const content = await storeBody(env, blob, exchange.request);
  const discard = (): Promise<void> => fromStore(env.log, env.blobs.remove(blob)).catch(() => {});
  try {
    const affinity = affinityOf(recordUpload.service, input, call);
    const artifact = await callMethod(env.bus, recordUpload, { call, input, content }, affinity);
    // An earlier upload had the same idempotency key.
    if (artifact.artifact_id !== blob.id) await discard();
    env.metrics.calls.inc({ operation: putArtifact.name, result: 'ok' });
    exchange.sendJson(200, JSON.stringify(artifact));
  } catch (error) {
    // Without a clear "no", the artifact may have been recorded, and it would need its bytes.
    if (isRefusal(error) && !isRefusal(error, 'unavailable', 'internal')) await discard();
    throw error;
  }
}

function argumentsOf(exchange: Exchange): Record<string, string | undefined> {
  const query = Object.fromEntries(new URLSearchParams(exchange.query));
  if (Object.keys(query).some((name) => !UPLOAD_QUERY.includes(name))) {
    throw new Refusal(
      'input.invalid',
      `An upload's query takes only ${UPLOAD_QUERY.join(', ')}.`,
      `The content is the request's body, and a lease token goes in the header ${LEASE_TOKEN_HEADER}.`,
    );
  }
  const type = exchange.header('content-type');
  const media_type = type === UNMEANT_TYPE ? undefined : type;
  return { media_type, ...query, lease_token: exchange.header(LEASE_TOKEN_HEADER) };
}

function checkBeforeBody(exchange: Exchange, input: Input<typeof putArtifact>, caller: Caller): void {
  if (input.lease_token === undefined && !UNLEASED_UPLOADERS.some((role) => hasRoleSomewhere(caller, role)))
    throw leaseRequired(putArtifact.name);
  checkSize(Number(exchange.header('content-length') ?? 0));
}

function checkSize(bytes: number): void {
  if (bytes > limits.artifact_bytes.max) throw limitExceeded('artifact_bytes', 'The artifact');
}

async function storeBody(env: Environment, blob: BlobRef, request: IncomingMessage): Promise<StoredContent> {
  const hash = createHash('sha256');
  const text = new TextCheck();
  let size = 0;
  async function* measured(): AsyncIterable<Uint8Array> {
    for await (const chunk of chunksOf(request)) {
      size += chunk.length;
      checkSize(size);
      hash.update(chunk);
      text.add(chunk);
      yield chunk;
    }
  }
  await fromStore(env.log, env.blobs.put(blob, measured()));
  return { form: text.end() ? 'text' : 'base64', size, sha256: hash.digest('hex') };
}

/** Leaves the request open when its reader stops early, so that the client can be told why. */
async function* chunksOf(request: IncomingMessage): AsyncIterable<Buffer> {
  try {
    yield* request.iterator({ destroyOnReturn: false });
  } catch {
    throw new Refusal('input.invalid', 'The request ended before its body did.', 'Send it again.');
  }
}

/** Tells whether bytes that come in pieces are UTF-8 without a NUL. */
class TextCheck {
  private readonly decoder = new TextDecoder('utf-8', { fatal: true });
  private isText = true;

  add(chunk: Buffer): void {
    this.isText &&= !chunk.includes(0) && this.decodes(chunk);
  }

  end(): boolean {
    return this.isText && this.decodes(undefined);
  }

  private decodes(chunk: Buffer | undefined): boolean {
    try {
      this.decoder.decode(chunk, { stream: chunk !== undefined });
      return true;
    } catch {
      return false;
    }
  }
}
