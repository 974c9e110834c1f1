import { type Connection, isRefusal, limits, type Redactor } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import { parseTraceparent } from '@synod/telemetry';
import type { OutboundClient } from '../outbound/client.ts';
import { redactedResponse, redactorOf } from '../outbound/redaction.ts';
import { unusableSecret } from '../secrets.ts';
import type { Pace } from './pace.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
const API_PATHS = { github: '/api/v3', gitlab: '/api/v4', gitea: '/api/v1', http: '', slack: '' };

export interface CallOptions extends RequestInit {
  timeoutMs?: number;
  /** With 0, the answer's body is not read. */
  maxBytes?: number;
  /** The headers hold a credential that was made from the secret, so the secret itself is not sent. */
  hasOwnCredential?: boolean;
}

interface LineParts {
  env: Environment;
  client: OutboundClient;
  pace: Pace;
  org: string;
  /** The span that its calls belong under. */
  traceparent?: string;
}

/** A connection with its secret as it is now. Open one for each piece of work, so that a rotated secret is picked up. */
export class Line {
  /** What every call stays under: a forge's API, or else the connection's address. For Slack, it is the secret. */
  readonly baseUrl: string;
  private readonly hidden: string[];
  private redactor: Redactor;

  constructor(
    readonly connection: Connection,
    readonly secret: string | undefined,
    private readonly parts: LineParts,
  ) {
    this.baseUrl = connection.url === null ? this.secretAddress() : apiUrlOf(connection.type, connection.url);
    this.hidden = secret === undefined ? [] : [secret];
    this.redactor = redactorOf(this.hidden);
  }

  get org(): string {
    return this.parts.org;
  }

  /** Also takes this out of later answers, such as a token that was given in exchange for the secret. */
  hide(value: string): void {
    this.hidden.push(value);
    this.redactor = redactorOf(this.hidden);
  }

  /**
   * A `fetch` that adds the credential, and whose answer is whole, text, and redacted. Besides the client's
   * refusals, it has `rate.limited` with `details.retry_after_ms`.
   */
  readonly fetch = async (target: string | URL | Request, options: CallOptions = {}): Promise<Response> => {
    const { env, client, pace, org } = this.parts;
    const { key, max_calls_per_min } = this.connection;
    const request = new Request(target, options);
    if (!options.hasOwnCredential) this.authorize(request.headers);
    if (!request.headers.has('user-agent')) request.headers.set('user-agent', 'Synod');
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    if (max_calls_per_min !== null) pace.admit(org, key, max_calls_per_min);
    const startMs = env.clock.now();
    try {
      const reply = await client.send({
        base: new URL(this.baseUrl),
        url: new URL(request.url),
        method: request.method,
        headers: Object.fromEntries(request.headers),
        body,
        timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
        maxBytes: options.maxBytes ?? limits.reply_bytes.max,
        signal: options.signal ?? undefined,
      });
      this.record(request.method, startMs, reply.status);
      return redactedResponse(reply, this.redactor);
    } catch (error) {
      this.record(request.method, startMs, isRefusal(error) ? error.code : 'internal');
      throw error;
    }
  };

  private secretAddress(): string {
    const url = URL.parse(this.secret ?? '');
    if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.href;
    throw this.unusable('is not the https:// address of an incoming webhook');
  }

  /** Refuses with `secret.missing` if a header cannot carry the secret. */
  authorize(headers: Headers): void {
    const { type, auth_header } = this.connection;
    if (this.secret === undefined || type === 'slack') return;
    if (/[^\t -~]/.test(this.secret))
      throw this.unusable('has a line break, or another character that a header cannot carry');
    headers.set(auth_header ?? 'authorization', auth_header ? this.secret : `Bearer ${this.secret}`);
  }

  /** The refusal for a secret whose value cannot serve. */
  unusable(problem: string): Error {
    return unusableSecret(this.parts.org, this.connection.secret ?? '', problem);
  }

  /** `end` is the answer's status, or the code of the refusal. */
  private record(method: string, startMs: number, end: number | string): void {
    const { clock, metrics, tracer } = this.parts.env;
    const { key, type } = this.connection;
    const endMs = clock.now();
    const status = typeof end === 'number' ? end : undefined;
    metrics.outboundCalls.inc({ type, result: status ? `${Math.floor(status / 100)}xx` : String(end) });
    metrics.outboundSeconds.observe({ type }, Math.max(0, endMs - startMs) / 1000);
    const parent = parseTraceparent(this.parts.traceparent);
    if (!parent) return;
    const attributes = {
      'http.request.method': method,
      'http.response.status_code': status,
      'synod.connection': key,
    };
    const error = status && status < 400 ? undefined : String(end);
    tracer?.record({ name: method, kind: 'client', parent, startMs, endMs, attributes, error });
  }
}

function apiUrlOf(type: Connection['type'], url: string): string {
  const { hostname, href } = new URL(url);
  if (type === 'github' && hostname === 'github.com') return 'https://api.github.com';
  if (type === 'github' && hostname.endsWith('.ghe.com')) return `https://api.${hostname}`;
  return API_PATHS[type] ? href.replace(/\/$/, '') + API_PATHS[type] : href;
}
