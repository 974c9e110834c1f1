import { childEnvironment, runToEnd, StartError, Tail } from '../process/index.ts';
import { withScratchFolder } from '../workspace/scratch.ts';
import type { Agent } from './agent.ts';
import { modelId } from './config.ts';
import type { Model } from './executor.ts';
import type { ExecutorSetup } from './launch.ts';

const CATALOGUE_TIMEOUT_MS = 20_000;
const CATALOGUE_LIFE_MS = 10 * 60_000;
const LONGEST_CATALOGUE = 16 * 1024 * 1024;

function dearness({ price }: Model): number {
  return price ? price.input_usd_per_mtok + price.output_usd_per_mtok : -1;
}

/** The CLI's own models and the configured ones, each once and with its price, dearest first. */
export function offeredModels(
  own: Model[],
  { config, prices }: Pick<ExecutorSetup, 'config' | 'prices'>,
): Model[] {
  const configured = [config.model ?? [], config.models ?? []].flat().map((id) => ({ id, label: id }));
  return [...own, ...configured]
    .filter(
      ({ id }, at, all) => modelId.safeParse(id).success && all.findIndex((one) => one.id === id) === at,
    )
    .map((model) => (prices.has(model.id) ? { ...model, price: prices.get(model.id) } : model))
    .sort((a, b) => dearness(b) - dearness(a));
}

/** Of models that come dearest first. One without a price may cost anything, so it is never chosen. */
export function cheapestModel(models: Model[]): Model | undefined {
  return models.findLast(({ price }) => price !== undefined);
}

async function askForCatalogue(
  { catalogue, vendor }: Agent,
  { path, host, config }: ExecutorSetup,
): Promise<Model[]> {
  if (!catalogue) return [];
  const stdout = new Tail(LONGEST_CATALOGUE);
  try {
    const exit = await withScratchFolder((folder) =>
      runToEnd({
        command: [path, ...catalogue.args],
        folder,
        environment: childEnvironment(host, { vendor, env: config.env }),
        onStdout: (text) => stdout.push(text),
        onStderr: () => {},
        kill: AbortSignal.timeout(CATALOGUE_TIMEOUT_MS),
      }),
    );
    return exit.code === 0 ? catalogue.read(stdout.text) : [];
  } catch (error) {
    if (error instanceof StartError) return [];
    throw error;
  }
}

/** Asking a CLI takes seconds, so its answer is kept for a while. */
export function agentModels(agent: Agent, setup: ExecutorSetup): () => Promise<Model[]> {
  let asked: { atMs: number; listed: Promise<Model[]> } | undefined;
  return async () => {
    if (!asked || performance.now() - asked.atMs > CATALOGUE_LIFE_MS) {
      asked = { atMs: performance.now(), listed: askForCatalogue(agent, setup) };
    }
    const listed = await asked.listed;
    return offeredModels(listed.length > 0 ? listed : agent.aliases, setup);
  };
}
