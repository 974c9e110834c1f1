import { CommandError } from '../command-error.ts';
import type { Invocation } from '../invocation.ts';

const PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'];
const COMPRESSIONS = ['gzip', 'none'];
const SAMPLERS = ['always_on', 'always_off', 'traceidratio'];

/** The variables whose value is one of a few words, or for an exporter a list of them. */
const CHOICES: Record<string, string[]> = {
  OTEL_SDK_DISABLED: ['true', 'false'],
  OTEL_TRACES_EXPORTER: ['otlp', 'zipkin', 'console', 'none'],
  OTEL_METRICS_EXPORTER: ['otlp', 'prometheus', 'console', 'none'],
  OTEL_TRACES_SAMPLER: [...SAMPLERS, ...SAMPLERS.map((name) => `parentbased_${name}`)],
  OTEL_EXPORTER_OTLP_PROTOCOL: PROTOCOLS,
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: PROTOCOLS,
  OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: PROTOCOLS,
  OTEL_EXPORTER_OTLP_COMPRESSION: COMPRESSIONS,
  OTEL_EXPORTER_OTLP_TRACES_COMPRESSION: COMPRESSIONS,
  OTEL_EXPORTER_OTLP_METRICS_COMPRESSION: COMPRESSIONS,
};

export interface TelemetrySettings {
  /** What the SDK is to push. */
  exports: { traces: boolean; metrics: boolean };
  /** Where the metrics are to be served, besides the process's own port. */
  prometheus?: { host: string; port: number };
  /** The variables of `CHOICES` in the only spelling that the SDK knows. Empty means unset. */
  spelled: Record<string, string>;
  warnings: string[];
}

/** OpenTelemetry specifies that a word counts in any case, and that an unknown one is logged and ignored. */
export function readTelemetrySettings(variables: Invocation['variables']): TelemetrySettings {
  const given = (name: string): string => variables[name]?.trim() ?? '';
  const spelled: Record<string, string> = {};
  const warnings: string[] = [];
  for (const [name, known] of Object.entries(CHOICES)) {
    const text = given(name).toLowerCase();
    const words = (name.endsWith('_EXPORTER') ? text.split(/\s*,\s*/) : [text]).filter(Boolean);
    spelled[name] = words.filter((word) => known.includes(word)).join();
    for (const word of words.filter((each) => !known.includes(each)))
      warnings.push(
        `${name} has ${JSON.stringify(word)}, which is ignored. Choose from ${known.join(', ')}.`,
      );
  }

  function exportersOf(signal: 'TRACES' | 'METRICS'): string[] {
    const names = (field: string): string[] => [
      `OTEL_EXPORTER_OTLP_${signal}_${field}`,
      `OTEL_EXPORTER_OTLP_${field}`,
    ];
    const endpoint = names('ENDPOINT').find(given);
    // The SDK's default is OTLP to localhost, but Synod sends nothing that nobody asked for.
    const exporters = (spelled[`OTEL_${signal}_EXPORTER`] || (endpoint ? 'otlp' : 'none')).split(',');
    if (spelled.OTEL_SDK_DISABLED === 'true' || exporters.includes('none')) return [];
    // gRPC also takes a bare host and port.
    const isGrpc =
      names('PROTOCOL')
        .map((name) => spelled[name])
        .find(Boolean) === 'grpc';
    // The SDK would pass over a bad endpoint, and export to its default.
    if (exporters.includes('otlp') && endpoint && !isGrpc && !isHttpUrl(given(endpoint)))
      throw new CommandError(`${endpoint} must be an http:// or https:// URL.`);
    return exporters;
  }

  const metrics = exportersOf('METRICS');
  const pushed = metrics.filter((name) => name !== 'prometheus');
  const exports = { traces: exportersOf('TRACES').length > 0, metrics: pushed.length > 0 };
  const prometheus = metrics.includes('prometheus')
    ? {
        host: given('OTEL_EXPORTER_PROMETHEUS_HOST') || 'localhost',
        port: Number(given('OTEL_EXPORTER_PROMETHEUS_PORT')) || 9464,
      }
    : undefined;
  return { exports, prometheus, spelled: { ...spelled, OTEL_METRICS_EXPORTER: pushed.join() }, warnings };
}

function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}
