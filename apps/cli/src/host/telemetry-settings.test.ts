import { expect, test } from 'vitest';
import { readTelemetrySettings } from './telemetry-settings.ts';

const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1' };

test.each([
  [{}, false, false],
  [{ OTEL_SERVICE_NAME: 'mine', OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }, false, false],
  [endpoint, true, true],
  [{ ...endpoint, OTEL_SDK_DISABLED: 'TRUE' }, false, false],
  [{ ...endpoint, OTEL_METRICS_EXPORTER: 'none' }, true, false],
  [{ OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: 'http://127.0.0.1:1/v1/metrics' }, false, true],
  [{ ...endpoint, OTEL_TRACES_EXPORTER: 'NONE' }, false, true],
  [{ ...endpoint, OTEL_METRICS_EXPORTER: 'prometheus' }, true, false],
  [{ OTEL_TRACES_EXPORTER: 'console' }, true, false],
  [{ OTEL_TRACES_EXPORTER: 'jaeger' }, false, false],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: '127.0.0.1:1', OTEL_EXPORTER_OTLP_PROTOCOL: 'GRPC' }, true, true],
])('only what is asked for is exported: %j', (variables, traces, metrics) => {
  expect(readTelemetrySettings(variables).exports).toEqual({ traces, metrics });
});

test.each([
  ['OTEL_EXPORTER_OTLP_ENDPOINT', 'localhost:1'],
  ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'http://'],
])('a bad %s is refused by name', (name, value) => {
  expect(() => readTelemetrySettings({ ...endpoint, [name]: value })).toThrow(`${name} must`);
});

test.each([
  ['OTEL_TRACES_SAMPLER', ' ParentBased_Always_Off ', 'parentbased_always_off', 0],
  ['OTEL_TRACES_EXPORTER', 'OTLP, jaeger,Console', 'otlp,console', 1],
  ['OTEL_EXPORTER_OTLP_PROTOCOL', 'http', '', 1],
  ['OTEL_METRICS_EXPORTER', 'Prometheus,otlp', 'otlp', 0],
])(
  'a word counts in any case, and an unknown one is named and ignored: %s=%s',
  (name, value, kept, unknown) => {
    const { spelled, warnings } = readTelemetrySettings({ [name]: value });
    expect(spelled[name]).toBe(kept);
    expect(warnings).toEqual(Array(unknown).fill(expect.stringContaining(name)));
  },
);

test('the Prometheus exporter listens on localhost:9464 unless told otherwise, and only if it is asked for', () => {
  const asked = { OTEL_METRICS_EXPORTER: 'prometheus' };
  const address = { OTEL_EXPORTER_PROMETHEUS_HOST: '0.0.0.0', OTEL_EXPORTER_PROMETHEUS_PORT: '9000' };
  const all = [asked, { ...asked, ...address }, address, { ...asked, OTEL_SDK_DISABLED: 'true' }];
  expect(all.map((variables) => readTelemetrySettings(variables).prometheus)).toEqual([
    { host: 'localhost', port: 9464 },
    { host: '0.0.0.0', port: 9000 },
    undefined,
    undefined,
  ]);
});
