import { isJsonObject, isRefusal } from '@synod/contracts';
import { words } from './format.ts';

/** What is wrong with one argument, or with one part of a value. */
export interface Fault {
  path: string;
  message: string;
  isMissing?: boolean;
}

export interface Explanation {
  message: string;
  advice?: string;
  faults: Fault[];
}

const SHOWN_FAULTS = 20;
/** Hints are written for programs too. Such a sentence names an operation or an argument, or says to call. */
const FOR_PROGRAMS =
  /\b[a-z]+(_[a-z]+)+\b|\b(harness|council|session|board|work|approval|admin|artifact)\.[a-z]|\bcall\b/i;

function faultOf(entry: unknown): Fault {
  if (!isJsonObject(entry)) return { path: '', message: String(entry) };
  const [path, message] = [String(entry.path ?? ''), String(entry.message ?? '')];
  if (message.startsWith('Missing argument')) return { path, message: 'It is needed.', isMissing: true };
  const reason = message
    .replace(/^Wrong argument ".*?": /, '')
    .replace(/^Too big: expected string to have <=(\d+)/, 'Use at most $1')
    .replace(/^Too big: expected number to be <=/, 'Enter at most ')
    .replace(/^Too small: expected number to be >=/, 'Enter at least ');
  return { path, message: reason, isMissing: /^Too small: expected string to have >=1 /.test(reason) };
}

/** A refusal in a person's words. */
export function explain(error: Error): Explanation {
  if (!isRefusal(error)) return { message: error.message, faults: [] };
  const { code, message, hint, details = {} } = error;
  const listed = details.errors ?? details.conflicts;
  const faults = (Array.isArray(listed) ? listed.slice(0, SHOWN_FAULTS) : []).map(faultOf);
  if (code === 'input.invalid' && faults.length > 0) {
    const named = faults.map(({ path, message }) => (path ? `${words(path)}: ${message}` : message));
    return { message: named.join('\n'), faults };
  }
  if (code === 'workspace.required') return { message, advice: 'Name a project.', faults };
  if (code === 'auth.forbidden' && Array.isArray(details.needs))
    return { message: `That needs the role ${details.needs.join(' or ')}.`, advice: hint, faults };
  return { message, advice: adviceIn(hint), faults };
}

/** The part of a hint that a person can act on. */
export function adviceIn(hint = ''): string | undefined {
  return (
    hint
      .split(/(?<=\.) /)
      .filter((sentence) => !FOR_PROGRAMS.test(sentence))
      .join(' ') || undefined
  );
}

/** "Enter a title", for a label that reads well so. */
export function askFor(label: string, verb: 'Enter' | 'Choose'): string {
  if (!/^[A-Za-z][a-z]*[a-rt-z]$/.test(label)) return `Fill in “${label}”`;
  return `${verb} ${/^[aeio]/i.test(label) ? 'an' : 'a'} ${label.toLowerCase()}`;
}
