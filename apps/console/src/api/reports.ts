import { onCredentialsChange } from './credentials.ts';
import { Store } from './store.ts';

/** A change that was refused, whose answer is late, or that was made with warnings. */
export interface Report {
  /** The operation and its arguments. Sending the same again replaces the report. */
  intent: string;
  /** The `useAction` that sent it. */
  sender: string;
  /** Completes "Could not …". */
  what: string;
  /** Null while the answer is awaited, and once the change is made. */
  error: Error | null;
  warnings?: string[];
  page?: { title: string; href: string };
}

export const reports = new Store<Report[]>([]);

/** The senders whose refusals a page or a dialog shows just now. The shell shows all others. */
export const shownInPlace = new Store<string[]>([]);

onCredentialsChange(() => reports.set([]));

export function dismiss(intent: string): void {
  reports.set(reports.get().filter((other) => other.intent !== intent));
}

export function report(next: Report): void {
  reports.set([...reports.get().filter((other) => other.intent !== next.intent), next]);
}
