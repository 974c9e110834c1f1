import {
  type Arguments,
  type ArtifactView,
  type EventView,
  type JsonObject,
  type Operation,
  type Output,
  stringifyJson,
} from '@synod/contracts';
import { type DownloadOptions, download, type Upload, type UploadContent, upload } from './artifacts.ts';
import { type FeedOptions, followRun } from './run-feed.ts';
import { type Connection, overNetwork, send } from './transport.ts';

export type { Connection, DownloadOptions, FeedOptions, Upload, UploadContent };

export interface CallOptions {
  /** Aborting ends a wait. It does not undo a call that has reached Synod. */
  signal?: AbortSignal;
  /** W3C trace context for the call to join. */
  traceparent?: string;
}

/** Synod's REST API, on `fetch` alone. Every "no" is thrown as a `Refusal`, and no call is repeated. */
export class SynodClient {
  constructor(private readonly connection: Connection) {}

  call<Op extends Operation>(op: Op, args: Arguments<Op>, options?: CallOptions): Promise<Output<Op>>;
  call(name: string, args?: object, options?: CallOptions): Promise<JsonObject>;
  async call(op: Operation | string, args: object = {}, options: CallOptions = {}): Promise<unknown> {
    const { signal, traceparent } = options;
    const name = typeof op === 'string' ? op : op.name;
    const response = await send(this.connection, `/v1/${encodeURIComponent(name)}`, {
      ...(await this.connection.fetchOptions?.(name, args)),
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(traceparent && { traceparent }) },
      body: stringifyJson(args),
      signal,
    });
    return overNetwork(this.connection, response.json(), signal);
  }

  /** Stores an artifact, which may be larger than a call could carry. */
  upload(
    artifact: Upload,
    content: UploadContent,
    options: Pick<CallOptions, 'signal'> = {},
  ): Promise<ArtifactView> {
    return upload(this.connection, artifact, content, options.signal);
  }

  /** An artifact's bytes as they arrive. If the connection breaks, the stream fails with `unavailable`. */
  download(artifactId: string, options: DownloadOptions = {}): Promise<ReadableStream<Uint8Array>> {
    return download(this.connection, artifactId, options);
  }

  /** A run's events as they happen, until the run has ended. After a broken connection it resumes by itself. */
  events(runId: string, options: FeedOptions = {}): AsyncGenerator<EventView, void> {
    return followRun(this.connection, runId, options);
  }
}
