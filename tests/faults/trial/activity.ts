import type { Role } from '@synod/contracts';
import type { Checker } from './checker.ts';
import type { Journal } from './journal.ts';
import type { Patience } from './patience.ts';
import type { Violation } from './rules.ts';
import type { Client, Subject } from './subject.ts';

/** What the activities of one trial share. */
export interface Scene {
  subject: Subject;
  journal: Journal;
  checker: Checker;
  admin: Client;
  clientOf(role: Role): Promise<Client>;
  /** `dueMs` is how long Synod is meant to wait before it acts. */
  patience(dueMs?: number): Patience;
}

export type Turn = () => Promise<unknown>;

/** One kind of use, with the rules that it must keep. */
export interface Activity {
  /** Each is repeated for as long as the harm lasts. */
  asking?: Turn[];
  /** Each is repeated until every activity has settled. */
  serving?: Turn[];
  /** Waits for the end of what was asked for, and says what is wrong with it. */
  settle?(): Promise<Violation[]>;
  /** The same once every run has ended, and nobody serves any more. */
  check?(): Promise<Violation[]>;
  /** How much of what it has done, by the words for it. */
  counts(): Record<string, number>;
}

/** Prepares an activity on a Synod that is still unharmed. */
export type Load = (scene: Scene) => Promise<Activity>;
