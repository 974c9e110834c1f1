import type { Meter } from '@opentelemetry/api';
import { Instruments } from './instruments.ts';
import { PrometheusPage } from './prometheus.ts';

const CALL_SECONDS = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
const WAIT_SECONDS = [0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600];

/**
 * One process's metrics. A label never holds an id, as each would be a series of its own, nor any name that
 * a user chose, as `/metrics` takes no token.
 */
export type Metrics = ReturnType<typeof createMetrics>;

/** They show on `page` and, given a meter that is `pushed`, also go out through that under the same names. */
export function createMetrics(page: PrometheusPage = new PrometheusPage(), pushed?: Meter) {
  const make = new Instruments(pushed ? [page.meter, pushed] : [page.meter]);
  return {
    services: make.gauge(
      'synod_service_info',
      ['component', 'version'],
      '1 for each service in the process.',
    ),
    calls: make.counter(
      'synod_calls_total',
      ['operation', 'result'],
      'Operations answered by the gateway, by result: ok or the error code.',
    ),
    callSeconds: make.histogram(
      'synod_call_duration_seconds',
      ['operation'],
      'How long the gateway took over successful calls that asked for no wait.',
      CALL_SECONDS,
    ),
    commits: make.counter('synod_commits_total', ['category'], 'Commits stored.'),

    queueDepth: make.gauge('synod_queue_depth', ['queue'], 'Work items or jobs that could be claimed now.'),
    queueAgeSeconds: make.gauge(
      'synod_queue_oldest_age_seconds',
      ['queue'],
      'How long the oldest of them has been on offer.',
    ),
    runnerWork: make.gauge('synod_runner_work_waiting', [], 'Those of the work items that are for runners.'),
    claimSeconds: make.histogram(
      'synod_claim_latency_seconds',
      ['queue'],
      'From when a work item or job could be claimed until it was.',
      WAIT_SECONDS,
    ),
    leaseExpiries: make.counter(
      'synod_lease_expiries_total',
      ['queue', 'reason'],
      'Leases that were taken back: expired for lack of a heartbeat, or timed_out.',
    ),

    effectTries: make.counter(
      'synod_effect_tries_total',
      ['kind', 'result'],
      'Tries of effects, by result: done, or failed and to be tried again.',
    ),

    outboundCalls: make.counter(
      'synod_outbound_calls_total',
      ['type', 'result'],
      "The connector's calls to other systems, by the connection's type and the result: 2xx to 5xx, or the error code.",
    ),
    outboundSeconds: make.histogram(
      'synod_outbound_call_duration_seconds',
      ['type'],
      'How long those calls took.',
      WAIT_SECONDS,
    ),

    webhooks: make.counter(
      'synod_webhooks_total',
      ['result'],
      'Deliveries to webhooks, by result: ok, ignored or the error code.',
    ),
    triggerFirings: make.counter(
      'synod_trigger_firings_total',
      ['source', 'outcome'],
      'Firings of triggers, by source (schedule, webhook or manual) and outcome.',
    ),

    deliveries: make.counter(
      'synod_notification_deliveries_total',
      ['result'],
      'Tries to deliver notifications, by result: delivered, retried, or failed for good.',
    ),

    runsEnded: make.counter('synod_runs_ended_total', ['kind', 'status'], 'Runs and tasks that ended.'),
    spentTokens: make.counter('synod_spent_tokens_total', ['kind'], 'Tokens that agents reported.'),
    spentUsd: make.counter('synod_spent_usd_total', ['kind'], 'Cost that agents reported, in US dollars.'),

    consumerLagSeconds: make.gauge(
      'synod_consumer_lag_seconds',
      ['consumer'],
      'The consumer has dealt with every commit that is older than this.',
    ),
    parkedStreams: make.gauge(
      'synod_parked_streams',
      ['consumer'],
      'Streams that a consumer could not process and has set aside.',
    ),

    runnerSlots: make.gauge('synod_runner_slots', ['state'], "A runner's slots, by state: busy or free."),
    runnerSessions: make.gauge('synod_runner_sessions', [], 'The sessions whose agents a runner hosts.'),
    runnerCalls: make.counter(
      'synod_runner_calls_total',
      ['operation', 'result'],
      "A runner's calls to Synod, by result: ok or the error code.",
    ),

    contentType: 'text/plain; version=0.0.4; charset=utf-8',
    /** Prometheus's text format. */
    render: (): Promise<string> => page.render(),
  };
}
