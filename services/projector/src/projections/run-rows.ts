import {
  type Failure,
  firstChars,
  isoTime,
  jsonBytes,
  type Labels,
  lineageOf,
  type RunEventOf,
  type RunRow,
  runIdOf,
  truncate,
} from '@synod/contracts';
import type { EventOrigin, View } from '@synod/eventing';
import { wordsOf } from '../words.ts';

const ERROR_CHARS = 1000;
const ERROR_DETAILS_BYTES = 2048;
/** Stands for the parent of a root, since no index holds a null. */
export const NO_PARENT = '';

/** What a run is found by, beside the fields of its row. None of it changes after the start. */
type Terms = {
  parent: string;
  label_pairs: string[];
  words: string[];
};

export type StoredRun = RunRow & Terms;

export const runsView: View<StoredRun> = {
  name: 'runs',
  filters: [
    'status',
    'harness_id',
    'harness_key',
    'team',
    'started_by',
    'project',
    'root_run_id',
    'parent',
    'label_pairs',
    'words',
  ],
  revision: 1,
};

export function labelPairsOf(labels: Labels): string[] {
  return Object.entries(labels).map((pair) => JSON.stringify(pair));
}

export function createdRow(
  key: string,
  event: RunEventOf<'RunCreated'>,
  { at_ms, actor }: EventOrigin,
): StoredRun {
  const { harness_id, harness_key, version_id, version, title, labels = {}, priority, trace_id } = event;
  const run_id = runIdOf(key);
  const lineage = lineageOf(run_id, event);
  return {
    run_id,
    harness_id,
    harness_key,
    version_id,
    version,
    team: event.team,
    title,
    labels,
    priority,
    status: 'queued',
    started_by: actor.principal,
    created_at: isoTime(at_ms),
    ended_at: null,
    trace_id,
    ...lineage,
    project: event.workspace?.project ?? null,
    cost_usd: 0,
    error: null,
    parent: lineage.parent_run_id ?? NO_PARENT,
    label_pairs: labelPairsOf(labels),
    words: wordsOf(`${title ?? ''} ${key} ${trace_id}`),
  };
}

export function listedRun({
  parent: _parent,
  label_pairs: _pairs,
  words: _words,
  ...row
}: StoredRun): RunRow {
  return row;
}

/** A long message loses its middle, since a traceback ends with its cause. */
export function listedError({ code, message, details }: Failure): Failure {
  const start = firstChars(message, ERROR_CHARS / 2);
  const end = message.slice(-ERROR_CHARS / 2).replace(/^\p{Cs}/u, '');
  return {
    code,
    message: message.length > ERROR_CHARS ? `${start}…${end}` : message,
    details:
      details && jsonBytes(details) > ERROR_DETAILS_BYTES ? truncate(details, ERROR_DETAILS_BYTES) : details,
  };
}
