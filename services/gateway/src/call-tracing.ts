import {
  findTrace,
  type Home,
  isJsonObject,
  keyOf,
  type Operation,
  type Reach,
  reachOf,
} from '@synod/contracts';
import {
  type CallEnd,
  callMethod,
  type Environment,
  grantedIn,
  isHeartbeat,
  timingOf,
  waitOf,
} from '@synod/eventing';
import { type Attributes, parseTraceparent, type Span, type Tracer } from '@synod/telemetry';
import { LRUCache } from 'lru-cache';
import type { Requester } from './dispatcher.ts';

const REMEMBERED_HOMES = 20_000;
/** Past this, a call goes on without its trace. */
const LOOKUP_TIMEOUT_MS = 2000;
const LONGEST_ID = 200;
/** The arguments that lead to a run or a task, the most exact first. */
const CHANGED_IDS = ['lease_token', 'work_item_id', 'deliberation_id', 'approval_id', 'step_id', 'run_id'];

type Fields = Record<string, unknown>;

/**
 * Gives a call its span: under its caller's if it names one, and else in the trace of the lease that it
 * comes from, or of the run or task that it changes. A call that belongs to no trace begins none.
 */
export class CallTracing {
  private readonly homes = new LRUCache<string, { home: Home | null }>({ max: REMEMBERED_HOMES });

  constructor(
    private readonly env: Environment,
    private readonly tracer: Tracer,
  ) {}

  /** Gives `requester` the trace that the call joins, for the services and the logs. */
  async around(
    op: Operation,
    args: unknown,
    requester: Requester,
    send: () => Promise<Fields>,
  ): Promise<Fields> {
    if (isHeartbeat(op.name)) return send();
    const reach = reachOf({ caller: requester.caller, operation: op.name });
    const input: Fields = isJsonObject(args) ? args : {};
    const callers = parseTraceparent(requester.traceparent, requester.tracestate);
    const startMs = this.env.clock.now();
    const id = op.readOnly ? input.lease_token : CHANGED_IDS.map((name) => input[name]).find(Boolean);
    const named = await this.homeOf(reach, id);
    requester.traceparent ??= named?.traceparent;

    const end: CallEnd = await send().then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    const waitMs = op.waitsMs ? Number.POSITIVE_INFINITY : waitOf(input);
    const readOnly = op.readOnly === true;
    const timing = timingOf({ name: op.name, readOnly, waitMs, startMs, endMs: this.env.clock.now(), end });
    if (timing) {
      const made = 'result' in end && !readOnly ? await this.homeOfResult(reach, end, named) : undefined;
      const home = made ?? named;
      const own = parseTraceparent(home?.traceparent);
      const { name, attributes } = namingOf(op, requester);
      const parent = callers ?? own;
      const link = own?.traceId === parent?.traceId ? undefined : own;
      const all = { ...attributes, ...home?.attributes };
      if (parent) this.tracer.record({ name, kind: 'server', parent, link, attributes: all, ...timing });
    }
    if ('error' in end) throw end.error;
    return end.result as Fields;
  }

  /** Of the lease that a claim got, or of the run or task that the call started. */
  private homeOfResult(
    reach: Reach,
    end: { result: unknown },
    named: Home | undefined,
  ): Promise<Home | undefined> {
    const result = end.result as Fields;
    if (grantedIn(end)) return this.homeOf(reach, ((result.job ?? result) as Fields).lease_token);
    return this.homeOf(reach, named ? undefined : result.run_id);
  }

  private async homeOf(reach: Reach, id: unknown): Promise<Home | undefined> {
    if (typeof id !== 'string' || id.length > LONGEST_ID) return undefined;
    const key = keyOf(id);
    if (key === undefined) return undefined;
    const name = `${reach.org}/${reach.teams ?? '*'}/${id}`;
    const found =
      this.homes.get(name) ??
      (await callMethod(this.env.bus, findTrace, { reach, id }, key, LOOKUP_TIMEOUT_MS).catch(
        () => undefined,
      ));
    if (found) this.homes.set(name, found);
    return found?.home ?? undefined;
  }
}

function namingOf({ name }: Operation, { caller, overMcp }: Requester): Pick<Span, 'name' | 'attributes'> {
  const attributes: Attributes = { 'synod.operation': name, 'synod.org': caller.org };
  if (!overMcp) return { name, attributes };
  const tool = {
    'mcp.method.name': 'tools/call',
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
  };
  return { name: `tools/call ${name}`, attributes: { ...attributes, ...tool } };
}
