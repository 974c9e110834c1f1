import type { z } from 'zod';
import type { RefusalCode } from './errors.ts';
import { type Caller, hasRole, hasRoleSomewhere, type Role } from './identity.ts';
import type { JsonObject } from './json.ts';

export const toolsets = [
  'harness',
  'runs',
  'work',
  'council',
  'approvals',
  'board',
  'artifacts',
  'tasks',
  'sessions',
  'admin',
  'governance',
  'connections',
  'triggers',
] as const;
export type Toolset = (typeof toolsets)[number];

/** Some clients take at most 128 tools, so these are listed only when a client names them. */
export const toolsetsOnRequest: readonly Toolset[] = ['governance', 'connections', 'triggers'];

export const serviceNames = [
  'gateway',
  'builder',
  'orchestrator',
  'leases',
  'projector',
  'connector',
] as const;
export type ServiceName = (typeof serviceNames)[number];

/** An operation has no handler, so that clients can import it. Tools, routes and docs derive from it. */
export interface Operation<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodObject = z.ZodObject,
> {
  name: string;
  /** Written for a model that has read nothing else. */
  description: string;
  toolset: Toolset;
  /** The service that answers it. */
  service: ServiceName;
  /** Any one of these allows the call. */
  roles: readonly Role[];
  /**
   * `organisation`: only a bare role allows it. `team`: so does a role that is held for a team, and its handler must
   * keep to `reachOf(call)`.
   */
  scope: 'organisation' | 'team';
  /** Changes nothing, so it is always safe to repeat. */
  readOnly?: true;
  /**
   * A change is audited unless it is of the work loop, or this is false. Its entry has the ids, numbers and switches
   * among its arguments. `details` adds fields of its input or output, which must not be free text, and `target`
   * names the argument that stands for the thing if that has no id. `team` names the one that holds its team, if
   * neither its events nor the answer do.
   */
  audit?: false | { target?: string; team?: string; details?: readonly string[] };
  input: Input;
  /**
   * The optional arguments without which a change reaches further, as `team` or `filter.status`. Empty text elsewhere
   * stands for leaving an argument out. Here it is refused, since it may as well be a variable that was not set.
   */
  narrowedBy?: readonly string[];
  /** For one that waits without taking `wait_ms`. The gateway caps this and passes it on as `wait_ms`. */
  waitsMs?(input: z.output<Input>): number;
  output: Output;
  /** What it refuses with, beyond the general errors. */
  refusals?: readonly RefusalCode[];
}

export function operation<Input extends z.ZodObject, Output extends z.ZodObject>(
  declaration: Operation<Input, Output>,
): Operation<Input, Output> {
  return declaration;
}

/** Whether the caller gets past the gateway. */
export function mayCall(caller: Pick<Caller, 'roles'>, op: Pick<Operation, 'roles' | 'scope'>): boolean {
  return op.roles.some((role) => (op.scope === 'team' ? hasRoleSomewhere : hasRole)(caller, role));
}

/** What a client sends. */
export type Arguments<Op extends Operation> = z.input<Op['input']>;
/** What a service receives: checked, with defaults filled in. */
export type Input<Op extends Operation> = z.output<Op['input']>;
/** What a service receives of an operation that has `waitsMs`. */
export type Waiting<Op extends Operation> = Input<Op> & { wait_ms?: number };
export type Output<Op extends Operation> = z.output<Op['output']>;

/** What a commit holds for its audit entry, beside its own time, actor and operation. */
export interface AuditFacts {
  target?: string;
  team?: string;
  details: JsonObject;
}

/** What a call's arguments give to its entry, and which fields its answer may add. */
export interface PendingAudit extends AuditFacts {
  fields?: readonly string[];
}

/** What travels with an operation's input from the gateway to a service. */
export interface Call {
  /** A new key for each call. What the call creates takes it, and so starts on the replica that will keep it. */
  key: string;
  operation: string;
  caller: Caller;
  /** Set by the service, for an operation that is audited. */
  audit?: PendingAudit;
  /** Where the caller reaches the gateway, for addresses in an answer. */
  origin?: string;
  /** W3C trace context, when the caller sent a valid one. */
  traceparent?: string;
  tracestate?: string;
}
