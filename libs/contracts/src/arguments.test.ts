import { describe, expect, test } from 'vitest';
import { argumentReader } from './arguments.ts';
import { findOperation, operations } from './catalogue.ts';
import { limits } from './limits.ts';
import { createToken } from './operations/admin.ts';
import { protectHarness } from './operations/harness.ts';
import { listRuns } from './operations/many-runs.ts';
import { startRun } from './operations/runs.ts';
import { claimWork, completeWork } from './operations/work.ts';

const claim = argumentReader(claimWork);
const complete = argumentReader(completeWork);
const start = argumentReader(startRun);
const token = argumentReader(createToken);

function refusalOf(read, args) {
  try {
    read(args);
  } catch (error) {
    return error.toJSON();
  }
  return expect.fail('The arguments were accepted.');
}

const nested = (levels) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;

test('an object that only looks as if it had a length is refused as any other would be', () => {
  expect(refusalOf(claim, { agent_id: { length: { toString: null } } })).toEqual(
    refusalOf(claim, { agent_id: {} }),
  );
});

describe('forms that models send', () => {
  test('a number, boolean, list or object may come as its JSON text', () => {
    expect(claim({ agent_id: 'a', lease_sec: '890', capabilities: '["gpu"]' })).toEqual({
      agent_id: 'a',
      lease_sec: 890,
      capabilities: ['gpu'],
    });
    expect(start({ hold: 'true', input: '{"n":1}' })).toEqual({ hold: true, input: { n: 1 }, priority: 0 });
  });

  test('text stays text where text is asked for', () => {
    expect(claim({ agent_id: '7', role: 'null', capabilities: ['true'] })).toMatchObject({
      agent_id: '7',
      role: 'null',
      capabilities: ['true'],
    });
  });

  test('null means absent, so a default applies', () => {
    const args = { agent_id: 'a', run_id: null, lease_sec: null, capabilities: null, wait_ms: 'null' };
    expect(claim(args)).toStrictEqual({ agent_id: 'a', lease_sec: 300, capabilities: [] });
  });

  test('an empty id or filter means absent, but an empty title is a title', () => {
    expect(argumentReader(listRuns)({ status: '', harness_id: '', cursor: '' })).toStrictEqual({ limit: 50 });
    expect(token({ name: 'n', roles: ['worker'], org: '' })).not.toHaveProperty('org');
    expect(start({ title: '' }).title).toBe('');
  });

  test('enum values match in any letter case, in lists too', () => {
    expect(argumentReader(listRuns)({ status: 'Waiting_For_USER' }).status).toBe('waiting_for_user');
    expect(token({ name: 'n', roles: '["WORKER", "Viewer"]' }).roles).toEqual(['worker', 'viewer']);
  });

  test('nested arguments are read by the same rules', () => {
    const args = {
      lease_token: 't',
      usage: '{"tokens": "12", "cost_usd": null}',
      claim_next: { wait_ms: '5', run_id: '' },
    };
    expect(complete(args)).toStrictEqual({
      lease_token: 't',
      usage: { tokens: 12 },
      claim_next: { wait_ms: 5, capabilities: [], lease_sec: 300 },
    });
  });

  test('no arguments at all are an empty object', () => {
    expect(start(undefined)).toEqual({ hold: false, priority: 0 });
  });
});

describe('an argument without which a change reaches further', () => {
  const at = (path, value) => path.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);

  test.each([
    ['admin.set_retention', 'team'],
    ['admin.create_token', 'work work.harnesses work.roles expires_in_sec'],
    ['admin.suspend_tokens', 'org'],
    ['admin.resume_tokens', 'org revoke'],
    ['council.cancel_runs', 'filter.team filter.harness_id filter.labels filter.search filter.roots_only'],
    ['council.retry_runs', 'filter.team filter.status filter.project filter.started_by filter.root_run_id'],
    ['session.close', 'session sessions'],
    ['subscription.put', 'team filter'],
    ['connection.put', 'team'],
    ['trigger.put', 'team webhook.filter'],
    ['harness.create', 'team'],
    ['harness.protect', 'publishers'],
    ['harness.publish', 'digest'],
    ['approval.decide', 'digest'],
  ])('may not be empty in %s: %s', (name, paths) => {
    const read = argumentReader(findOperation(name));
    for (const path of paths.split(' ')) {
      for (const empty of ['', ' ']) {
        expect(refusalOf(read, at(path, empty))).toMatchObject({
          code: 'input.invalid',
          hint: expect.stringContaining(`Give ${path} a value.`),
          details: { errors: [{ path }] },
        });
      }
    }
  });

  test('may not be empty within JSON text either', () => {
    const cancel = argumentReader(findOperation('council.cancel_runs'));
    expect(refusalOf(cancel, { filter: '{"status":"running","team":""}' }).hint).toContain('filter.team');
  });

  test('may be null, and the other arguments of its call may be empty', () => {
    const retain = argumentReader(findOperation('admin.set_retention'));
    expect(retain({ team: null, runs_days: 30, tasks_days: '' })).toStrictEqual({ runs_days: 30 });
    expect(retain({ team: 'legal', inherit: '' })).toStrictEqual({ team: 'legal' });
  });

  test('is one that its operation has', () => {
    for (const op of operations) {
      for (const path of op.narrowedBy ?? [])
        expect(refusalOf(argumentReader(op), at(path, '')).hint).toContain(`Give ${path} a value.`);
    }
  });
});

describe('payloads', () => {
  const text = '{"__proto__":{"x":1},"$set":"1","a.b":null,"e":"","n":{"constructor":"true","j":"{}"}}';

  test.each([JSON.parse(text), text])('nothing inside one is touched', (output) => {
    expect(JSON.stringify(complete({ lease_token: 't', output }).output)).toBe(text);
  });

  test('one may nest exactly as deep as the limit', () => {
    expect(JSON.stringify(start({ input: nested(64) }).input)).toBe(nested(64));
  });

  test.each([65, 100_000])('%i levels are too many, as a value and as text', (levels) => {
    for (const input of [nested(levels), JSON.parse(nested(levels))]) {
      expect(refusalOf(start, { input })).toMatchObject({
        code: 'limit.exceeded',
        details: { limit: 'nesting_levels' },
      });
    }
  });

  test('size is counted in bytes of JSON, up to the limit exactly', () => {
    const fits = 'é'.repeat((limits.payload_bytes.max - '{"a":""}'.length) / 2);
    expect(start({ input: { a: fits } }).input.a).toBe(fits);
    expect(refusalOf(start, { input: { a: `${fits}x` } }).details.limit).toBe('payload_bytes');
  });

  test.each(['\0', '\ud800', -1.2345678901234567e-6, {}, null])(
    '%j cannot pass the limit by being short in memory',
    (one) => {
      const count = Math.ceil(limits.payload_bytes.max / (JSON.stringify(one).length + 1));
      const many = typeof one === 'string' ? one.repeat(2 * count) : Array(count).fill(one);
      expect(refusalOf(start, { input: { many } }).details.limit).toBe('payload_bytes');
    },
  );

  test.each(['[1]', [1], 'plain words', 5])('%j is not an object', (input) => {
    expect(refusalOf(start, { input }).message).toBe('Wrong argument "input": expected a JSON object.');
  });
});

describe('mistakes', () => {
  test.each([
    [{ leaseToken: 't' }, 'lease_token'],
    [{ token: 't' }, 'lease_token'],
    [{ lease_token: 't', ouput: {} }, 'output'],
    [{ lease_token: 't', claim_next: { wait: 1 } }, 'claim_next.wait_ms'],
  ])('an unknown argument in %j names the nearest', (args, meant) => {
    const { code, message, details } = refusalOf(complete, args);
    expect([code, details.errors[0].nearest]).toEqual(['input.invalid', meant]);
    expect(message).toContain(`the nearest is "${meant}"`);
  });

  test.each(['__proto__', 'constructor', 'toString'])('%s is an unknown argument like any other', (key) => {
    const args = JSON.parse(`{"agent_id":"a","${key}":{"role":"r"}}`);
    expect(refusalOf(claim, args).message).toContain(`Unknown argument "${key}"`);
  });

  test('every problem is named, and the hint lists the arguments', () => {
    const { message, hint } = refusalOf(claim, { lease_sec: 'soon', capabilities: ['ok', 3] });
    expect(message).toMatch(/Missing argument "agent_id".*"capabilities\[1\]".*"lease_sec": expected number/);
    expect(hint).toContain('agent_id (required), work_item_id');
  });

  test.each([null, ''])('a required argument may not be %j', (agent_id) => {
    expect(refusalOf(claim, { agent_id }).code).toBe('input.invalid');
  });

  test('a deep value in the wrong place is refused without being walked', () => {
    const deep = JSON.parse(nested(100_000));
    for (const args of [{ agent_id: deep }, { agent_id: 'a', capabilities: [deep] }, { other: deep }]) {
      expect(refusalOf(claim, args).code).toBe('input.invalid');
    }
  });

  test('an error stays small, however much was wrong', () => {
    const args = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`${n}`.repeat(1000), 1]));
    expect(JSON.stringify(refusalOf(claim, args)).length).toBeLessThan(6000);
  });
});

test('a publisher that could match nobody is refused', () => {
  const protect = argumentReader(protectHarness);
  for (const slip of ['alice,', ' bob', 'group:', 'group: sre'])
    expect(refusalOf(protect, { harness_id: 'note', publishers: [slip] }).code).toBe('input.invalid');
  const publishers = ['*', 'Ada L', 'group:cn=sre,ou=groups'];
  expect(protect({ harness_id: 'note', publishers })).toMatchObject({ publishers });
});
