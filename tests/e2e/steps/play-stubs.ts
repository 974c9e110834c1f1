import { hasEnded, isRefusal, need } from '@synod/contracts';
import { expect } from 'vitest';

const COMMIT = 'c'.repeat(40);
const WAIT_MS = 50_000;

export function stubAt(written, pass, element = undefined) {
  if (!Array.isArray(written)) return written;
  if (Array.isArray(written[0])) return written[pass][element];
  return written[element ?? pass];
}

/**
 * Answers a run on a real server as its stubs say, through public operations alone, and resolves when it has ended.
 * Like a case, it takes one thing at a time, in the order in which the run asked.
 */
export async function playStubs({ admin, runner }, run_id, steps, project = undefined) {
  const { call } = admin;
  const [asked, opened, over, passes, visits] = [[], new Map(), new Set(), new Map(), {}];
  const stubOf = ({ node, step_id, index }) => stubAt(steps[node], passes.get(step_id), index);
  /** Each proposal's id by its summary, for each deliberation. */
  const proposals = new Map();

  async function sit(claim, { seat }, stub) {
    const say = (operation, args) => call(operation, { lease_token: claim.lease_token, ...args });
    const ids = proposals.get(claim.deliberation_id) ?? new Map();
    proposals.set(claim.deliberation_id, ids);
    if (claim.kind === 'judge') {
      await say('council.record_decision', { proposal_id: ids.get(stub.winner), rationale: stub.rationale });
    } else if (claim.kind === 'vote') {
      const choices = [stub.votes[seat.number - 1]].flat().map((name) => ids.get(name));
      await say('council.cast_vote', choices.length > 0 ? { choices } : { abstain: true });
    } else {
      const own = stub.proposals.filter((_, at) => claim.round === 1 && at % 3 === seat.number - 1);
      for (const summary of own)
        ids.set(summary, (await say('council.submit_proposal', { summary })).proposal_id);
      if (own.length === 0) return { pass: true };
    }
    return {};
  }

  async function runOnRunner(item) {
    const offers = [need.project(project), need.commands(project)];
    const claim = await runner.call('runner.claim_work', { runner: 'box', offers, wait_ms: WAIT_MS });
    expect(claim.work_item_id).toBe(item.work_item_id);
    const { lease_token } = claim;
    await runner.call('runner.pin_commit', { lease_token, commit: COMMIT });
    const result = item.kind === 'command' && stubOf(item).output;
    const output = result ? { ...result, passed: result.exit_code === 0 } : {};
    await runner.call('work.complete', { lease_token, output });
  }

  async function work(item) {
    const { work_item_id, requirements, seat, kind } = item;
    if (requirements.runner) return runOnRunner(item);
    const agent_id = seat ? `${requirements.role}-${seat.number}` : work_item_id;
    const claim = await call('work.claim', { agent_id, work_item_id });
    // The budget has no room for its reserve.
    if (!claim.claimed) return expect(claim.reason).toMatch(/^(too_early|run_ended)$/);
    const stub = stubOf(item);
    const { lease_token } = claim;
    const { usage, retryable = false } = stub;
    const error = kind === 'vote' && seat.number > stub.votes.length ? 'The seat stayed empty.' : stub.fail;
    if (error) return call('work.fail', { lease_token, error, retryable, usage });
    return call('work.complete', {
      lease_token,
      usage,
      output: seat ? await sit(claim, item, stub) : stub.output,
    });
  }

  async function answer({ type, data }) {
    if (over.has(data.step_id) || over.has(data.work_item_id)) return;
    if (type === 'WorkItemOpened' || type === 'WorkItemRequeued') await work(opened.get(data.work_item_id));
    if (type === 'ApprovalRequested' && !stubOf(data).expire)
      await call('approval.decide', { approval_id: data.approval_id, decision: stubOf(data).decision });
    if (type === 'WaitStarted' && data.signal && !stubOf(data).expire)
      await call('council.signal_run', { run_id, signal: data.signal, payload: stubOf(data).output.payload });
    if (type === 'ChildRequested') {
      const exists = () =>
        call('council.get_run', { run_id: data.run_id }).catch((error) => {
          if (!isRefusal(error, 'not_found')) throw error;
        });
      await expect.poll(exists, { interval: 10 }).toBeDefined();
      await playStubs({ admin, runner }, data.run_id, stubOf(data).steps);
    }
  }

  const ASKING = ['WorkItemOpened', 'WorkItemRequeued', 'ApprovalRequested', 'WaitStarted', 'ChildRequested'];
  for (let after_seq = 0; ; ) {
    const wait_ms = asked.length > 0 ? 0 : WAIT_MS;
    const { events, run_status } = await call('council.list_events', { run_id, after_seq, wait_ms });
    if (hasEnded(run_status)) return;
    for (const event of events) {
      const { seq, type, data } = event;
      after_seq = seq;
      if (type === 'StepStarted') {
        visits[data.node] = (visits[data.node] ?? 0) + 1;
        passes.set(data.step_id, visits[data.node] - 1);
      }
      if (type === 'WorkItemOpened') opened.set(data.work_item_id, data);
      if (type === 'WorkItemWithdrawn') over.add(data.work_item_id);
      if (type === 'StepCancelled') over.add(data.step_id);
      if (ASKING.includes(type)) asked.push(event);
    }
    if (asked.length > 0) await answer(asked.shift());
  }
}
