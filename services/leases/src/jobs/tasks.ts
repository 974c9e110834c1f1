import { type TaskEvent, taskIdOf, taskMethods, taskStream } from '@synod/contracts';
import { emptyAgenda, noteErasure } from '../agenda.ts';
import { endJob, type JobSource, leaseJob, offerJob, offerJobAgain } from './source.ts';

export const taskSource: JobSource<TaskEvent> = {
  methods: taskMethods,
  fold: {
    kind: taskStream,
    initial: (stream) => emptyAgenda(stream, taskIdOf(stream.key)),
    erased: noteErasure,
    evolve(agenda, event, { at_ms }) {
      switch (event.type) {
        case 'TaskQueued':
          agenda.belonging = { team: event.team, project: event.order.project ?? undefined };
          return offerJob(agenda, { capabilities: event.needs }, at_ms);
        case 'TaskLeased':
          return leaseJob(agenda, event);
        case 'TaskRequeued':
          return offerJobAgain(agenda);
        case 'TaskEnded':
          return endJob(agenda);
        case 'TaskStarted':
        case 'TaskCancelRequested':
        case 'TaskRecovered':
        case 'TaskReverted':
          return agenda;
      }
    },
  },
};
