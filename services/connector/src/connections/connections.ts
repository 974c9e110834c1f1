import type { Call, ConnectionEvent, ConnectionView } from '@synod/contracts';
import { authorOf, type Command, type Environment, Repository } from '@synod/eventing';
import type { OutboundClient } from '../outbound/client.ts';
import type { Secrets } from '../secrets.ts';
import { Line } from './line.ts';
import { Pace } from './pace.ts';
import { type ConnectionsState, checkUse, connectionsAggregate, findConnection, type Use } from './rules.ts';

const STREAM_KEY = 'connections';

/** The connections of every organisation. */
export class Connections {
  private readonly repository: Repository<ConnectionsState, ConnectionEvent>;
  private readonly pace: Pace;

  constructor(
    private readonly env: Environment,
    private readonly secrets: Secrets,
    private readonly client: OutboundClient,
  ) {
    this.repository = new Repository(env, connectionsAggregate);
    this.pace = new Pace(env);
  }

  execute<Answer>(
    call: Call,
    decision: Pick<Command<ConnectionsState, ConnectionEvent, Answer>, 'decide' | 'answer'>,
  ): Promise<Answer> {
    return this.repository.execute({ ...decision, ...authorOf(call), org: call.caller.org, key: STREAM_KEY });
  }

  all(org: string): Promise<ConnectionView[]> {
    return this.repository.read(org, STREAM_KEY, (state) => [...state.values()]);
  }

  /** Refuses with `not_found` or `connection.forbidden`. */
  async find(org: string, key: string, use: Use = {}): Promise<ConnectionView> {
    const connection = await this.repository.read(org, STREAM_KEY, (state) => findConnection(state, key));
    checkUse(connection, use);
    return connection;
  }

  /** Refuses as `find` does, or with `secret.missing`. */
  async open(org: string, key: string, use: Use & { traceparent?: string } = {}): Promise<Line> {
    const { env, client, pace } = this;
    const connection = await this.find(org, key, use);
    const secret = connection.secret === null ? undefined : await this.secrets.read(org, connection.secret);
    return new Line(connection, secret, { env, client, pace, org, traceparent: use.traceparent });
  }

  close(): Promise<void> {
    return this.pace.close();
  }
}
