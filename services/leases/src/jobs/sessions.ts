import { need, type SessionEvent, sessionIdOf, sessionMethods, sessionStream } from '@synod/contracts';
import { emptyAgenda, noteEffect, noteErasure } from '../agenda.ts';
import { endJob, type JobSource, leaseJob, offerJob } from './source.ts';

/** A session is a job from each request to connect until it closes. */
export const sessionSource: JobSource<SessionEvent> = {
  methods: sessionMethods,
  fold: {
    kind: sessionStream,
    initial: (stream) => emptyAgenda(stream, sessionIdOf(stream.key)),
    erased: noteErasure,
    evolve(agenda, event, { at_ms }) {
      switch (event.type) {
        case 'SessionCreated':
          agenda.belonging = { team: event.team, project: event.project ?? undefined };
          return agenda;
        case 'ConnectRequested': {
          // An open session is mostly idle. It is its prompts that a spent budget refuses.
          const needs = { capabilities: [need.sessions(event.runner_id)], is_exempt: true };
          return offerJob(agenda, needs, at_ms, event.expires_at_ms);
        }
        case 'SessionLeased':
          return leaseJob(agenda, event);
        case 'SessionClosed':
          return endJob(agenda);
        case 'EffectRequested':
        case 'EffectStarted':
        case 'EffectFailed':
        case 'EffectSettled':
          return noteEffect(agenda, event);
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
