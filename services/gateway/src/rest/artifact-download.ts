import type { OutgoingHttpHeaders } from 'node:http';
import { type ArtifactView, type Caller, getArtifact, LEASE_TOKEN_HEADER, Refusal } from '@synod/contracts';
import { type Environment, fromStore } from '@synod/eventing';
import type { Dispatcher } from '../dispatcher.ts';
import type { Exchange } from '../http/exchange.ts';

/** A download reads the next part only when its client has taken the one before. */
const PART_BYTES = 1024 * 1024;

/** `GET /v1/artifacts/<id>/content`. Whoever may call `artifact.get` may have the bytes. */
export async function serveDownload(
  exchange: Exchange,
  { env, dispatcher }: { env: Environment; dispatcher: Dispatcher },
  artifactId: string,
  caller: Caller,
): Promise<void> {
  const args = { artifact_id: artifactId, lease_token: exchange.header(LEASE_TOKEN_HEADER), limit: 0 };
  const requester = { caller, ...exchange.trace(), gone: exchange.gone };
  const answer = await dispatcher.answer(getArtifact.name, args, requester);
  if ('refusal' in answer) return exchange.refuse(answer.refusal);
  const artifact = answer.result as ArtifactView;
  if (artifact.form === 'uri')
    throw new Refusal(
      'state.conflict',
      'The artifact is a link, and has no content.',
      'artifact.get gives its uri.',
    );

  const blob = { org: caller.org, id: artifact.artifact_id };
  let start = 0;
  do {
    const part = await fromStore(env.log, env.blobs.open(blob, { start, end: start + PART_BYTES }));
    if (!part) throw new Error(`The blob of ${artifact.artifact_id} is missing.`);
    if (start === 0) exchange.response.writeHead(200, headersOf(artifact));
    await fromStore(env.log, send(part, exchange));
    start += PART_BYTES;
  } while (start < (artifact.size ?? 0) && !exchange.gone.aborted);
  exchange.end('');
}

async function send(part: AsyncIterable<Buffer>, exchange: Exchange): Promise<void> {
  for await (const bytes of part) await exchange.write(bytes);
}

/** The bytes and their type are an agent's, so a browser must save them and never show or run them. */
function headersOf({ name, media_type, size, sha256 }: ArtifactView): OutgoingHttpHeaders {
  return {
    'content-type': media_type,
    'content-length': size ?? 0,
    'content-disposition': attachment(name),
    'content-security-policy': "default-src 'none'; sandbox",
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
    etag: `"${sha256}"`,
  };
}

/** RFC 6266: a plain name for simple clients, and the exact one for the others. Neither is a path. */
function attachment(name: string): string {
  const file = name.replace(/[/\\]/g, '_').replace(/^\./, '_');
  const exact = encodeURIComponent(file).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${file.replace(/[^\w. -]/g, '_')}"; filename*=UTF-8''${exact}`;
}
