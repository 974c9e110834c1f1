import { type Actor, isRefusal, keysOf, type RunEvent, SYSTEM_ACTOR } from '@synod/contracts';
import { applyDecision, SortedMap } from '@synod/eventing';
import {
  type Finding,
  findStub,
  type HarnessDocument,
  invalidStub,
  type Path,
  type StubbedType,
  type StubOf,
  type Stubs,
} from '@synod/harness';
import { type RunStream, runAggregate } from '../runs/engine/aggregate.ts';
import type { Run, Step } from '../runs/state.ts';

/** Ends a case that cannot be played on. */
export class Unplayable extends Error {
  constructor(readonly findings: Finding[]) {
    super(findings[0]?.message);
  }
}

/** What the runs of one case share: a clock, and the things that are to happen by it. */
export class Stage {
  readonly runs = new Map<string, PlayedRun>();
  /** The place of each stub that a run has asked for. */
  readonly usedStubs: Path[] = [];
  /** By time. Those of one time happen in the order in which they were planned. */
  private readonly agenda = new SortedMap<number, (() => void)[]>();
  private ids = 0;

  constructor(
    public nowMs: number,
    /** The harnesses that children may really run, by key. */
    readonly children: ReadonlyMap<string, HarnessDocument>,
    /** Plans the outside world's answer to an event. */
    readonly respond: (played: PlayedRun, event: RunEvent) => void,
  ) {}

  at(dueMs: number, action: () => void): void {
    const atMs = Math.max(dueMs, this.nowMs);
    const planned = this.agenda.get(atMs);
    if (planned) planned.push(action);
    else this.agenda.set(atMs, [action]);
  }

  /** Behind all that is due now. */
  next(action: () => void): void {
    this.at(this.nowMs, action);
  }

  /** An answer that takes no time is given at once, so that it keeps its place in the order of asking. */
  after(seconds: number | undefined, action: () => void, sinceMs = this.nowMs): void {
    const dueMs = sinceMs + Math.ceil((seconds ?? 0) * 1000);
    if (dueMs <= this.nowMs) action();
    else this.at(dueMs, action);
  }

  /** Moves the clock from each thing to the next, until none is left or `isOver`. */
  playUntil(isOver: () => boolean): void {
    for (let atMs = this.agenda.minKey(); atMs !== undefined; atMs = this.agenda.minKey()) {
      this.nowMs = atMs;
      for (const action of this.agenda.get(atMs) ?? []) {
        if (isOver()) return;
        action();
      }
      this.agenda.delete(atMs);
    }
  }

  /** Hex digits for an id. They count up, so that a case gives the same result each time. */
  newKey(digits = 24): string {
    return (++this.ids).toString(16).padStart(digits, '0');
  }
}

/** One run on the real engine, with no store. */
export class PlayedRun {
  private readonly stream: RunStream;
  private version = 0;
  /** Each step's place among the passes of its node, from 0. */
  private readonly passes = new Map<Step, number>();
  readonly visits = new Map<string, number>();

  constructor(
    readonly stage: Stage,
    key: string,
    readonly stubs: Stubs,
    readonly parent?: PlayedRun,
  ) {
    this.stream = { key };
  }

  get run(): Run {
    if (!this.stream.run) throw new Error('The run has not been created.');
    return this.stream.run;
  }

  /** Applies a decision and all that follows from it, as one commit. */
  commit(decided: RunEvent[], actor: Actor = SYSTEM_ACTOR): void {
    if (decided.length === 0) return;
    const origin = { version: ++this.version, at_ms: this.stage.nowMs, actor };
    const known = this.stream.run?.steps.length ?? 0;
    const { events } = applyDecision(runAggregate, this.stream, decided, origin);
    this.stage.runs.set(this.run.id, this);
    for (const step of this.run.steps.slice(known)) {
      if (step.status === 'skipped') continue;
      const pass = this.visits.get(step.node.key) ?? 0;
      this.passes.set(step, pass);
      this.visits.set(step.node.key, pass + 1);
    }
    for (const event of events) this.stage.respond(this, event);
  }

  /** It ends the case if there is none. */
  stubFor<Type extends StubbedType>(step: Step, element = 0): StubOf<Type> {
    const found = findStub<Type>(this.stubs, step.node, this.passes.get(step) ?? 0, element);
    if ('message' in found) throw new Unplayable([found]);
    this.stage.usedStubs.push(found.path);
    return found;
  }
}

/** The keys of a JSON Pointer, or of a path such as `flow_nodes[0].title`. */
function keysIn(path: string): string[] {
  return path.startsWith('/') ? keysOf(path) : path.split(/[.[\]]/).filter(Boolean);
}

/** Where a refusal's first violation lies, in the value that is written at `path`. */
export function placeOfViolation(path: Path, details: { errors?: unknown } | undefined): Path {
  const [first] = Array.isArray(details?.errors) ? details.errors : [];
  return [...path, ...keysIn(String(first?.path ?? ''))];
}

/** Does what the stub at `path` says. If a server would refuse that, the case ends. */
export function asStubbed<Result>({ node }: Step, path: Path, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const message = `A server would refuse this stub of "${node.key}" with ${error.code}. ${error.message}`;
    // The other hints speak to an agent that holds a lease.
    const hint = error.details?.options ? error.hint : 'Correct the stub, or the harness.';
    throw new Unplayable([invalidStub(placeOfViolation(path, error.details), message, hint)]);
  }
}
