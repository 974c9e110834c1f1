import { need, type SessionEvent, sessionIdOf, sessionMethods, sessionStream } from '@synod/contracts';
import { emptyAgenda, noteEffect } from '../agenda.ts';
import { endJob, type JobSource, leaseJob, offerJob } from './source.ts';

/** A session is a job from each request to connect until it closes. */
export const sessionSource: JobSource<SessionEvent> = {
  methods: sessionMethods,
  fold: {
    kind: sessionStream,
    initial: (stream) => emptyAgenda(stream, sessionIdOf(stream.key)),
    evolve(agenda, event, { at_ms }) {
      switch (event.type) {
        case 'ConnectRequested':
          return offerJob(agenda, [need.sessions(event.runner_id)], at_ms, event.expires_at_ms);
        case 'SessionLeased':
          return leaseJob(agenda, event);
        case 'SessionClosed':
          return endJob(agenda);
        case 'EffectRequested':
        case 'EffectStarted':
        case 'EffectFailed':
        case 'EffectSettled':
          return noteEffect(agenda, event);
        case 'SessionCreated':
        case 'SessionConnected':
        case 'BlobReserved':
        case 'TurnStarted':
        case 'RequestDecided':
        case 'CancelRequested':
        case 'ConfigRequested':
        case 'CloseRequested':
        case 'OrderSettled':
        case 'ReportStored':
        case 'ConfigChanged':
        case 'ProgressChanged':
        case 'TurnEnded':
        case 'NotificationsAcked':
        case 'SessionDeleted':
        case 'SessionErased':
          return agenda;
      }
    },
  },
};
