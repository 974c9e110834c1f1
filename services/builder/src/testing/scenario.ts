import type { Caller, HarnessEvent, Refusal, RefusalCode } from '@synod/contracts';
import { applyDecision } from '@synod/eventing';
import type { HarnessDocument } from '@synod/harness';
import { expect } from 'vitest';
import { versionIdOf } from '../address.ts';
import { type HarnessState, harnessAggregate } from '../harness/state.ts';

type Step = (state: HarnessState) => HarnessEvent[];

interface Outcome {
  /** Asserts the types of the events, and gives the state that they lead to. */
  thenEmits(...types: HarnessEvent['type'][]): HarnessState;
  thenRefuses(code: RefusalCode): Refusal;
}

const stream = { org: 'acme', category: 'harness', key: 'a'.repeat(24) };
const origin = { version: 1, at_ms: 1000, actor: { principal: 'ada' } };

export const versionId = (version: number): string => versionIdOf(stream.key, version);

export const sample: HarnessDocument = {
  key: 'sample',
  roles: { worker: { instructions: 'Work.' } },
  nodes: { work: { type: 'agent_task', role: 'worker' }, done: { type: 'end' } },
  edges: [{ from: 'work', to: 'done' }],
};

export const gated: HarnessDocument = {
  ...sample,
  nodes: { ...sample.nodes, gate: { type: 'human_gate' } },
  edges: [
    { from: 'work', to: 'gate' },
    { from: 'gate', to: 'done' },
  ],
};

export const agent: Caller = { org: 'acme', principal: 'agent', groups: [], roles: ['builder', 'operator'] };
export const person: Caller = { ...agent, principal: 'ada', roles: ['builder', 'approver'] };

function after(state: HarnessState, events: HarnessEvent[]): HarnessState {
  return applyDecision(harnessAggregate, state, JSON.parse(JSON.stringify(events)), origin).state;
}

export function given(...steps: Step[]): { state: HarnessState; when(step: Step): Outcome } {
  const state = steps.reduce((before, step) => after(before, step(before)), harnessAggregate.initial(stream));
  const when = (step: Step): Outcome => ({
    thenEmits(...types) {
      const events = step(state);
      expect(events.map(({ type }) => type)).toEqual(types);
      for (const event of events) expect(harnessAggregate.kind.events.parse(event)).toEqual(event);
      return after(state, events);
    },
    thenRefuses(code) {
      try {
        step(state);
      } catch (error) {
        expect(error).toMatchObject({ code });
        return error as Refusal;
      }
      return expect.fail(`Expected the refusal ${code}.`);
    },
  });
  return { state, when };
}
