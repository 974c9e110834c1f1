import {
  changedFiring,
  changedTrigger,
  type Fired,
  type FiringEvent,
  firingRow,
  firingStream,
  firingsView,
  type Trigger,
  type TriggerEvent,
  triggerRow,
  triggerStream,
  triggersView,
} from '@synod/contracts';
import type { Projection } from '../projection.ts';

export const triggerProjection: Projection<{ key: string; trigger?: Trigger }, TriggerEvent> = {
  kind: triggerStream,
  initial: ({ key }) => ({ key }),
  evolve: ({ key, trigger }, event, origin) => ({ key, trigger: changedTrigger(trigger, event, origin) }),
  main: triggersView,
  mainRow: ({ key, trigger }) => triggerRow(key, trigger),
};

export const firingProjection: Projection<{ key: string; fired?: Fired }, FiringEvent> = {
  kind: firingStream,
  initial: ({ key }) => ({ key }),
  evolve: ({ key, fired }, event, origin) => ({ key, fired: changedFiring(fired, event, origin) }),
  main: firingsView,
  mainRow: ({ key, fired }) => firingRow(key, fired),
};
