import {
  changedFiring,
  changedTrigger,
  type EffectEvent,
  type Fired,
  type FiringEvent,
  type FiringRow,
  type FiringView,
  firingSource,
  firingStream,
  firingsView,
  jsonBytes,
  type Trigger,
  type TriggerEvent,
  triggerStream,
} from '@synod/contracts';
import { type Aggregate, type Environment, fromStore, Repository, streamKeyOf } from '@synod/eventing';
import { type Effects, evolveEffects } from '../effects/state.ts';
import type { Begun, Plan } from './rules.ts';

const BYTES_PER_STREAM = 1024;

export interface TriggerState {
  trigger?: Trigger;
  effects: Effects;
  version: number;
}

export interface FiringState {
  planned?: Plan;
  begun?: Begun;
  fired?: Fired;
  effects: Effects;
  version: number;
}

function isEffect(event: TriggerEvent | FiringEvent): event is EffectEvent {
  return 'effect_id' in event;
}

const triggerAggregate: Aggregate<TriggerState, TriggerEvent> = {
  kind: triggerStream,
  initial: () => ({ effects: new Map(), version: 0 }),
  evolve: ({ trigger, effects }, event, origin) => ({
    trigger: changedTrigger(trigger, event, origin),
    effects: isEffect(event) ? evolveEffects(effects, event) : effects,
    version: origin.version,
  }),
  weigh: ({ trigger }) => BYTES_PER_STREAM + jsonBytes(trigger),
};

export const firingAggregate: Aggregate<FiringState, FiringEvent> = {
  kind: firingStream,
  initial: () => ({ effects: new Map(), version: 0 }),
  evolve: ({ planned, begun, fired, effects }, event, origin) => ({
    planned: event.type === 'FiringPlanned' ? event : planned,
    begun: event.type === 'FiringBegun' ? event : begun,
    fired: changedFiring(fired, event, origin),
    effects: isEffect(event) ? evolveEffects(effects, event) : effects,
    version: origin.version,
  }),
  weigh: () => BYTES_PER_STREAM,
  hasEnded: ({ effects }) => effects.size === 0,
};

/** The streams of triggers and of their firings. */
export class Triggers {
  readonly repository: Repository<TriggerState, TriggerEvent>;
  readonly firings: Repository<FiringState, FiringEvent>;

  constructor(private readonly env: Environment) {
    // An alert sees a counter's first rise only if it has seen the 0.
    for (const source of firingSource.options)
      for (const outcome of ['failed', 'missed']) env.metrics.triggerFirings.inc({ source, outcome }, 0);
    this.repository = new Repository(env, triggerAggregate);
    this.firings = new Repository(env, firingAggregate);
  }

  find(org: string, key: string): Promise<Trigger | undefined> {
    return this.repository.read(org, streamKeyOf(key), ({ trigger }) => trigger);
  }

  /** Newest first. */
  async lastFirings(
    org: string,
    { trigger_id }: Trigger,
    limit: number,
    outcomes?: string[],
  ): Promise<FiringView[]> {
    const where = { trigger_id, ...(outcomes && { outcome: { any: outcomes } }) };
    const rows = await fromStore(
      this.env.log,
      this.env.views.list<FiringRow>(firingsView, { org, where, descending: true, limit }),
    );
    return rows.flatMap(({ body }) => body.firing ?? []);
  }
}
