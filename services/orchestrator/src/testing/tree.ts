import { runIdOf } from '@synod/contracts';
import { serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { validateHarness } from '@synod/harness';
import { expect, onTestFinished } from 'vitest';
import { EffectDriver } from '../effects/driver.ts';
import { decide } from '../runs/approvals/decide.ts';
import { cancel, createRun } from '../runs/engine/lifecycle.ts';
import { Runs, runTarget } from '../runs/engine/runs.ts';
import { retry } from '../runs/retry/retry.ts';
import { childRoutes } from '../runs/routes/children.ts';
import { runEffects } from '../runs/routes/effects.ts';
import { recordedView } from '../runs/views/run-view.ts';
import { failAttempt } from '../runs/work/attempts.ts';
import { answerOf, chooseItem, takeItem } from '../runs/work/claim.ts';
import { completeItem } from '../runs/work/completion.ts';
import { findLease } from '../runs/work/lease-token.ts';

const ORG = 'acme';
const ROOT_KEY = 'a'.repeat(24);

function versionOf(key, document) {
  expect(validateHarness(document).errors).toEqual([]);
  return {
    harness_id: `harness_${key}`,
    harness_key: key,
    version_id: `version_${key}`,
    version: 1,
    document,
  };
}

/** A root and its descendants on a real store. There is no lease manager, so effects happen when the test says. */
export async function plantTree(document, below, start = {}) {
  const env = await openTestEnvironment();
  const runs = new Runs(env);
  const server = await serve(env, 'orchestrator', childRoutes({ runs }));
  onTestFinished(() => server.stop());
  const driver = new EffectDriver(env).host(runEffects({ env, runs }));
  const root = runIdOf(ROOT_KEY);
  const tree = Object.entries(below).map(([key, each]) => ({ reference: key, ...versionOf(key, each) }));
  const trace = { trace_id: '1'.repeat(32), trace_flags: '01' };
  const defaults = {
    run_id: root,
    started_by: 'sam',
    input: {},
    title: null,
    priority: 0,
    hold: false,
    ...trace,
  };
  await runs.repository.execute({
    org: ORG,
    key: ROOT_KEY,
    actor: { principal: 'sam' },
    decide: () => createRun({ ...versionOf('root', document), tree }, { ...defaults, ...start }),
    answer: () => {},
  });

  const streamOf = (id) => runs.streamOf(runTarget({ org: ORG }, id));
  const look = (id, see) => runs.repository.read(ORG, streamOf(id).key, ({ run }) => run && see(run));
  const change = (id, decision, answer = () => {}) =>
    runs.change(runTarget({ org: ORG }, id), { actor: { principal: 'pat' }, decide: decision, answer });
  const children = async (id = root) => (await look(id, (run) => [...run.children.all.keys()])) ?? [];
  const dueIn = (run) => [...run.effects.values()].filter(({ due_at_ms }) => due_at_ms <= env.clock.now());

  /** Tries the due effects of a run and its descendants once, and tells whether there were any. */
  async function tryEffects(id) {
    const due = (await look(id, dueIn)) ?? [];
    for (const effect of due) expect(await driver.try(streamOf(id), effect.id)).toBeNull();
    const below = await Promise.all((await children(id)).map(tryEffects));
    return due.length > 0 || below.includes(true);
  }

  async function settle() {
    while (await tryEffects(root));
  }

  let claims = 0;
  function claim(id, agent_id = 'agent') {
    const proposal = { claimer: { principal: 'fleet', agent_id, capabilities: [] }, lease_sec: 60 };
    const secret = String(++claims);
    let item: ReturnType<typeof chooseItem>;
    const take = (run, nowMs) => {
      item = chooseItem(run, proposal, nowMs);
      return typeof item === 'string' ? [] : takeItem(run, item, proposal, secret, nowMs);
    };
    return change(id, take, (run) => answerOf(run, item, secret));
  }

  /** Changes a run, and lets the tree follow. */
  async function when(id, decision) {
    await change(id, decision);
    await settle();
  }

  const complete = (claimed, output = {}, usage = undefined) =>
    when(claimed.run_id, (run, nowMs) =>
      completeItem(run, findLease(run, claimed), { output, usage }, nowMs),
    );
  const view = (id = root) => look(id, (run) => recordedView(run, env.clock.now()));

  return {
    env,
    root,
    look,
    change,
    when,
    settle,
    children,
    claim,
    complete,
    view,
    counts: async (id = root) => (await view(id)).steps.findLast(({ children }) => children).children,
    statuses: async (id = root) =>
      Promise.all((await children(id)).map((child) => look(child, (run) => run.status))),
    /** The view of a replica that has only the stored events. */
    replayedView: (id = root) =>
      new Runs(env).read(runTarget({ org: ORG }, id), (run) => recordedView(run, env.clock.now())),
    /** A try by another replica, which has taken up a run's first due effect and goes on when it is called. */
    beginTry: (id) => {
      const { kinds } = runEffects({ env, runs: new Runs(env) });
      return look(id, (run) => kinds[dueIn(run)[0].kind].prepare({ run }, dueIn(run)[0], streamOf(id)));
    },
    work: async (id, output?, usage?) => complete(await claim(id), output, usage),
    async fail(id) {
      const claimed = await claim(id);
      await when(id, (run, nowMs) =>
        failAttempt(run, findLease(run, claimed), { error: 'It broke.', retryable: false }, nowMs),
      );
    },
    decide: (id, decision) =>
      when(id, (run, nowMs) => {
        const { approval_id } = run.approvals.at(-1).view;
        return decide(
          run,
          { approval_id, decision },
          { org: ORG, principal: 'pat', groups: [], roles: ['approver'] },
          nowMs,
        );
      }),
    cancel: (id = root) => when(id, (run) => cancel(run, null)),
    retry: (id = root, request = {}) => when(id, (run) => retry(run, request, { roles: ['admin'] })),
  };
}
