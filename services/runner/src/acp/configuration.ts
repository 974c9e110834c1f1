import type { SessionUpdate } from '@agentclientprotocol/sdk';
import {
  type ConfigOption,
  type ConfigValue,
  type Json,
  type JsonObject,
  Refusal,
  type SessionConfig,
} from '@synod/contracts';
import { choose, type Offer, offersIn, withDeclared, withMode, withValue } from './config-options.ts';
import type { AgentLink } from './link.ts';

function paramsFor({ method, option }: Offer, value: ConfigValue): JsonObject {
  if (method === 'session/set_mode') return { modeId: value };
  if (method === 'session/set_model') return { modelId: value };
  return { configId: option.config_id, value, ...(typeof value === 'boolean' && { type: 'boolean' }) };
}

/** A session's config options, kept in step with its agent. */
export class Configuration {
  private offers: Offer[];
  /** Not called while the session opens, so the agent's defaults are never stored over a config to restore. */
  onChange?: (options: ConfigOption[]) => void;

  constructor(
    private readonly link: AgentLink,
    private readonly sessionId: string,
    opening: JsonObject,
  ) {
    this.offers = offersIn(opening);
  }

  get options(): ConfigOption[] {
    return this.offers.map(({ option }) => option);
  }

  read(update: SessionUpdate): void {
    if (update.sessionUpdate === 'current_mode_update')
      this.keep(withMode(this.offers, update.currentModeId));
    if (update.sessionUpdate === 'config_option_update') {
      this.keep(withDeclared(this.offers, update.configOptions as Json));
    }
  }

  async set(configId: string, wanted: ConfigValue): Promise<void> {
    const choice = choose(this.offers, configId, wanted);
    if (choice instanceof Refusal) throw choice;
    const [offer, value] = choice;
    const params = { sessionId: this.sessionId, ...paramsFor(offer, value) };
    const { configOptions } = await this.link.request(offer.method, params);
    this.keep(
      configOptions ? withDeclared(this.offers, configOptions) : withValue(this.offers, configId, value),
    );
  }

  /**
   * A `restored` value wins while the agent still offers it. One that is `required` has to be offered, since
   * going on without it might leave the agent in a mode that does not ask.
   */
  async establish(required: SessionConfig, restored: SessionConfig = {}): Promise<void> {
    // The model decides which other options and values there are.
    const isModel = (id: string): number =>
      Number(this.options.some(({ config_id, category }) => config_id === id && category === 'model'));
    const wanted = Object.entries({ ...required, ...restored }).sort(([a], [b]) => isModel(b) - isModel(a));
    for (const [id, first] of wanted) {
      const value = choose(this.offers, id, first) instanceof Refusal ? required[id] : first;
      if (value === undefined) continue;
      const choice = choose(this.offers, id, value);
      if (choice instanceof Refusal) throw this.link.faults.misconfigured(choice);
      const [offer, spelled] = choice;
      if (offer.option.value !== spelled) await this.set(id, spelled);
    }
  }

  private keep(offers: Offer[]): void {
    this.offers = offers;
    this.onChange?.(this.options);
  }
}
