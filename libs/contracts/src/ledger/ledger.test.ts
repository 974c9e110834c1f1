import { expect, test } from 'vitest';
import { findOperation, operations } from '../catalogue.ts';
import { auditFacts, idAmong, isAudited, pendingAudit } from './audit.ts';
import { spentInSession } from './spend.ts';

const KEY = 'a'.repeat(24);

test('a change is audited unless it is of the work loop', () => {
  const audited = (name, args = {}) => isAudited(findOperation(name), args);
  expect(['harness.publish', 'admin.revoke_token', 'artifact.put'].filter((name) => !audited(name))).toEqual(
    [],
  );
  expect(['work.claim', 'runner.register', 'council.get_run'].filter((name) => audited(name))).toEqual([]);
  expect(audited('artifact.put', { lease_token: 'x' })).toBe(false);
  expect(audited('approval.decide', { lease_token: 'x' })).toBe(true);
});

test('an operation names as details only fields that it has', () => {
  for (const { name, audit, input, output } of operations) {
    const fields = JSON.stringify([Object.keys(input.shape), Object.keys(output.shape)]);
    const named = audit && name !== 'approval.decide_many' ? (audit.details ?? []) : [];
    for (const field of named) expect(fields, name).toContain(`"${field}"`);
  }
});

test("an entry has a call's ids, numbers and switches, and none of its words", () => {
  const input = {
    harness_id: 'my words',
    version_id: `version_${KEY}_2`,
    title: 'Hi',
    input: { a: 1 },
    hold: true,
  };
  const pending = pendingAudit(findOperation('council.start_run'), input);
  expect(auditFacts(pending, { run_id: `run_${KEY}`, title: 'Hi' }, 'other')).toEqual({
    target: `run_${KEY}`,
    details: { version_id: input.version_id, hold: true },
  });
  expect(idAmong({ run_id: 'a secret', reason: `run_${KEY}` })).toBeUndefined();
  expect(idAmong(null)).toBeUndefined();
});

test("a change to a team's budget is among that team's entries", () => {
  const input = { key: 'payments', budget: { max_cost_usd: 500, period: 'month' } };
  expect(auditFacts(pendingAudit(findOperation('team.put'), input), input, 'teams_all')).toEqual({
    target: 'payments',
    team: 'payments',
    details: { budget: input.budget },
  });
});

test("a session's totals add only their rise, or all of them if the agent counts anew", () => {
  const at = (cost_usd, input_tokens) => ({ usage: { cost_usd, input_tokens } });
  expect(spentInSession(undefined, at(0.1, 5))).toMatchObject({ cost_micro_usd: 100_000, tokens: 5 });
  expect(spentInSession(at(0.1, 5), at(0.3, 5))).toMatchObject({ cost_micro_usd: 200_000, tokens: 0 });
  expect(spentInSession(at(0.3, 5), at(0.05, 9))).toMatchObject({ cost_micro_usd: 50_000, tokens: 4 });
});
