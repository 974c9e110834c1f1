import { applyDecision } from '@synod/eventing';
import { validateHarness } from '@synod/harness';
import { expect } from 'vitest';
import { expiryOf } from '../liveness/heartbeats.ts';
import { decide } from '../runs/approvals/decide.ts';
import { reportUsage } from '../runs/budget/usage.ts';
import { runAggregate } from '../runs/engine/aggregate.ts';
import { applyDueDeadlines, leasesPastGrant } from '../runs/engine/deadlines.ts';
import { createRun } from '../runs/engine/lifecycle.ts';
import { retry } from '../runs/retry/retry.ts';
import { recordedView } from '../runs/views/run-view.ts';
import { failAttempt, releaseLease } from '../runs/work/attempts.ts';
import { answerOf, chooseItem, takeItem } from '../runs/work/claim.ts';
import { completeItem, completionAnswer } from '../runs/work/completion.ts';
import { currentLease, findLease } from '../runs/work/lease-token.ts';

const STREAM = { org: 'acme', category: 'run', key: 'a'.repeat(24) };

/** A document in few words. An edge is `from>to` or `from>to:outcome`, and a node `'task'` is an agent_task. */
export function harness(nodes, edges, rest = {}) {
  const expanded = Object.entries(nodes).map(([key, node]) => {
    if (node === 'task') return [key, { type: 'agent_task', role: 'worker' }];
    return [key, typeof node === 'string' ? { type: node } : node];
  });
  return {
    key: 'test',
    roles: { worker: {} },
    nodes: Object.fromEntries(expanded),
    edges: edges
      .split(/\s+/)
      .filter(Boolean)
      .map((edge) => {
        const [from, to, on] = edge.split(/[>:]/);
        return on ? { from, to, on } : { from, to };
      }),
    ...rest,
  };
}

export function expectRefusal(action, code, details?) {
  expect(action).toThrow(
    expect.objectContaining(details ? { code, details: expect.objectContaining(details) } : { code }),
  );
}

/** One run, driven through the real deciders with no store, on a clock that the test moves. */
export class Scenario {
  nowMs = 1_000_000;
  readonly commits = [];
  private stream = runAggregate.initial(STREAM);
  private claims = 0;

  constructor(document, start = {}) {
    expect(validateHarness(document).errors).toEqual([]);
    const version = {
      harness_id: 'harness_1',
      harness_key: 'test',
      version_id: 'version_1',
      version: 1,
      document,
    };
    const defaults = {
      input: {},
      title: null,
      priority: 0,
      hold: false,
      run_id: `run_${STREAM.key}`,
      started_by: 'starter',
      trace_id: '1'.repeat(32),
      trace_flags: '01',
    };
    this.when(() => createRun(version, { ...defaults, ...start }), { principal: 'starter' });
  }

  get run() {
    return this.stream.run;
  }

  get view() {
    return recordedView(this.run, this.nowMs);
  }

  get events() {
    return this.commits.flatMap(({ events }) => events);
  }

  /** The nodes that have an open work item. */
  get open() {
    return [...this.run.open.values()].map((item) => item.step.node.key);
  }

  /** Each step of a node, as its outcome or else its status. */
  passesOf(node) {
    return this.view.steps
      .filter((step) => step.node === node)
      .map(({ status, outcome }) => outcome ?? status);
  }

  /** The view that another replica would have, from the stored events alone. */
  replayedView() {
    return recordedView(this.replayed(), this.nowMs);
  }

  replayed() {
    let stream = runAggregate.initial(STREAM);
    for (const { events, origin } of this.commits) {
      for (const event of structuredClone(events)) stream = runAggregate.evolve(stream, event, origin);
    }
    return stream.run;
  }

  when(decision, actor = { principal: 'someone' }) {
    const origin = { version: this.commits.length + 1, at_ms: this.nowMs, actor };
    const { state, events } = applyDecision(
      runAggregate,
      this.stream,
      decision(this.run, this.nowMs),
      origin,
    );
    this.stream = state;
    if (events.length > 0) this.commits.push({ origin, events: JSON.parse(JSON.stringify(events)) });
    return events;
  }

  /** The claim, or the reason for none. Each claim is by a new agent, unless `agent_id` is given. */
  claim({ node = undefined, lease_sec = 60, ...who } = {}) {
    const secret = String(++this.claims);
    const claimer = { principal: 'fleet', agent_id: `agent-${secret}`, capabilities: [], ...who };
    const named = node && [...this.run.open.values()].find((item) => item.step.node.key === node);
    if (node && !named) throw new Error(`${node} has no open work. Open: ${this.open}`);
    const proposal = { claimer, lease_sec, work_item_id: named?.id };
    const item = chooseItem(this.run, proposal, this.nowMs);
    if (typeof item !== 'string') this.when((run, nowMs) => takeItem(run, item, proposal, secret, nowMs));
    const answer = answerOf(this.run, item, secret);
    return answer.claimed ? answer : answer.reason;
  }

  complete(claim, output = {}, usage = undefined, code = {}) {
    const lease = findLease(this.run, claim);
    this.when((run, nowMs) => completeItem(run, lease, { output, usage, ...code }, nowMs));
    return completionAnswer(lease, { output });
  }

  /** Claims a node's item and completes it. */
  work(node, output = {}, who = {}) {
    const claim = this.claim({ node, ...who });
    this.complete(claim, output);
    return claim;
  }

  fail(claim, retryable = true, rest = {}) {
    this.when((run, nowMs) =>
      failAttempt(run, currentLease(run, claim, nowMs), { error: 'It broke.', retryable, ...rest }, nowMs),
    );
  }

  release(claim, retry_after_sec = undefined, reason = undefined) {
    this.when((run, nowMs) =>
      releaseLease(currentLease(run, claim, nowMs), { retry_after_sec, reason }, nowMs),
    );
  }

  decide(decision, { principal = 'pat', groups = [], ...input } = {}) {
    const approval_id = this.run.approvals.at(-1).view.approval_id;
    const caller = { org: 'acme', principal, groups, roles: ['approver'] };
    return this.when((run, nowMs) => decide(run, { approval_id, decision, ...input }, caller, nowMs), {
      principal,
    });
  }

  /** Makes a decision from a claim's lease. */
  from(claim, decision) {
    return this.when((run, nowMs) => decision(currentLease(run, claim, nowMs), run));
  }

  report(claim, usage) {
    this.from(claim, (lease) => reportUsage(lease, usage));
  }

  retry(request = {}, roles = ['admin']) {
    try {
      this.when((run) => retry(run, request, { roles }));
    } catch (error) {
      // As the repository does, since a retry may be refused for what follows from it.
      this.stream = { ...this.stream, run: this.replayed() };
      throw error;
    }
  }

  /** Settles an effect that stays within the run, as the driver does once it is due. */
  settle(effect_id) {
    expect(this.run.effects.get(effect_id)?.due_at_ms).toBeLessThanOrEqual(this.nowMs);
    return this.when(() => [{ type: 'EffectSettled', effect_id, outcome: 'done' }]);
  }

  /** Lets a run that has spent a commit's allowance go on, until it ends or waits. */
  goOn() {
    while (this.run.effects.has('continue')) this.settle('continue');
    return this;
  }

  /** Moves the clock, and applies what falls due. */
  pass(seconds, { renewedUntilMs = 0, reachableSinceMs = 0 } = {}) {
    this.nowMs += seconds * 1000;
    const expiries = leasesPastGrant(this.run, this.nowMs).map((lease) => [
      lease.id,
      expiryOf(lease, renewedUntilMs - lease.lease_sec * 1000, reachableSinceMs),
    ]);
    const liveness = { judgedAtMs: this.nowMs, expiries: new Map(expiries) };
    this.when((run, nowMs) => applyDueDeadlines(run, liveness, nowMs));
  }
}
