import { type SessionEvent, sessionStream } from '@synod/contracts';
import type { Aggregate, EventOrigin } from '@synod/eventing';
import { type Effects, evolveEffects } from '../../effects/state.ts';
import { createdSession, sessionAfter } from './evolve.ts';
import { Ledger, nextReportBlob } from './ledger.ts';
import type { Session } from './session.ts';
import { TranscriptIndex } from './transcript.ts';

export const STAMPS_PER_MS = 1000;

/** Unlike the session, the transcript, the ledger and the effects change in place, as some grow with the history. */
export interface SessionStream {
  key: string;
  session?: Session;
  /** The time of the last event. It rises with each one, whatever the clocks of the replicas say. */
  stamp: number;
  transcript: TranscriptIndex;
  ledger: Ledger;
  effects: Effects;
}

function evolve(stream: SessionStream, event: SessionEvent, origin: EventOrigin): SessionStream {
  stream.stamp = Math.max(stream.stamp + 1, origin.at_ms * STAMPS_PER_MS);
  if (event.type === 'SessionCreated') {
    stream.session = createdSession(stream.key, event, origin);
  } else if (stream.session) {
    if ('effect_id' in event) evolveEffects(stream.effects, event);
    index(stream, stream.session, event);
    stream.session = sessionAfter(stream.session, event, origin);
    const { ending } = stream.session;
    if (event.type === 'TurnEnded' && ending) stream.transcript.endTurn(ending, stream.stamp);
    if (stream.session.connection.lease) stream.ledger.expect(nextReportBlob(stream.session));
  }
  return stream;
}

function index({ transcript, ledger, stamp }: SessionStream, before: Session, event: SessionEvent): void {
  switch (event.type) {
    case 'ReportStored':
      ledger.beginReport();
      for (const { id, type, start, end, unfinished = false } of event.items) {
        const part = { blob: event.blob, start, end };
        ledger.use(part, transcript.put({ id, type, part, stamp }, unfinished)?.part);
      }
      break;
    case 'ConfigChanged':
      ledger.use(event.options, before.options);
      break;
    case 'ProgressChanged': {
      // What was spent under release 0.1.0 is only in its last report, which the projector may not have read yet.
      const isStillNeeded = event.spent && !before.progress?.spent;
      ledger.use(event.progress, isStillNeeded ? undefined : before.progress?.progress);
      break;
    }
    case 'BlobReserved':
      ledger.expect(event.blob);
      break;
    case 'OrderSettled':
      ledger.use(event.refusal);
      break;
    case 'TurnEnded':
      ledger.use(event.end);
      break;
    case 'SessionClosed':
      ledger.use(event.error);
      transcript.cutOff(stamp);
      break;
    case 'ConnectRequested':
      transcript.cutOff(stamp);
      break;
    default:
  }
}

const BASE_BYTES = 16_384;
const ENTRY_BYTES = 250;

export const sessionAggregate: Aggregate<SessionStream, SessionEvent> = {
  kind: sessionStream,
  initial: ({ key }) => ({
    key,
    stamp: 0,
    transcript: new TranscriptIndex(),
    ledger: new Ledger(),
    effects: new Map(),
  }),
  evolve,
  weigh: ({ transcript, ledger }) => BASE_BYTES + ENTRY_BYTES * (transcript.changeCount + ledger.size),
};
