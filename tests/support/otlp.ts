import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Variables } from './cli.ts';
import { patientServer } from './http.ts';

type Attributes = Record<string, unknown>;
type KeyValues = { key: string; value: Record<string, unknown> }[];

export interface ReceivedSpan {
  service: string;
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  traceState?: string;
  links: { traceId: string; spanId: string }[];
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: Attributes;
}

function attributesOf(pairs: KeyValues = []): Attributes {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));
}

/** A collector on loopback that takes OTLP as JSON over HTTP. */
export class OtlpReceiver {
  readonly spans: ReceivedSpan[] = [];
  /** Each process's latest points, by its instance id. */
  readonly points = new Map<unknown, { name: string; labels: Attributes; value: number }[]>();
  /** Every body, as it came. */
  readonly bodies: string[] = [];
  /** While it is set, spans are refused, and counted here. */
  outage?: { refused: string[] };

  private readonly server = patientServer(async (request, response) => {
    // A process that is killed leaves its request unfinished.
    const body = await text(request).catch(() => '{}');
    const isRefused = this.outage !== undefined && request.url === '/v1/traces';
    if (isRefused) this.outage?.refused.push(body);
    else this.take(body);
    response.writeHead(isRefused ? 500 : 200, { 'content-type': 'application/json' }).end('{}');
  });

  /** Resolves to the settings that send a process's telemetry here. */
  async listen(): Promise<Variables> {
    await once(this.server.listen(0, '127.0.0.1').unref(), 'listening');
    return {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '100',
      OTEL_METRIC_EXPORT_INTERVAL: '1000',
    };
  }

  private take(body: string): void {
    this.bodies.push(body);
    const { resourceSpans = [], resourceMetrics = [] } = JSON.parse(body);
    for (const { resource, scopeSpans } of resourceSpans) {
      const service = attributesOf(resource.attributes)['service.name'];
      for (const { spans } of scopeSpans) {
        for (const span of spans)
          this.spans.push({ ...span, service, attributes: attributesOf(span.attributes) });
      }
    }
    for (const { resource, scopeMetrics } of resourceMetrics) {
      const points = [];
      for (const { metrics } of scopeMetrics) {
        for (const { name, sum, gauge, histogram } of metrics) {
          for (const { attributes, asDouble, count } of (sum ?? gauge ?? histogram).dataPoints) {
            points.push({ name, labels: attributesOf(attributes), value: Number(asDouble ?? count) });
          }
        }
      }
      this.points.set(attributesOf(resource.attributes)['service.instance.id'], points);
    }
  }
}
