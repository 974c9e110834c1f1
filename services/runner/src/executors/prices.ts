import { z } from 'zod';
import type { Counts } from './executor.ts';

const usdPerMillion = z.number().min(0);

const price = z.strictObject({
  input_usd_per_mtok: usdPerMillion,
  cached_input_usd_per_mtok: usdPerMillion.optional(),
  output_usd_per_mtok: usdPerMillion,
});
export type Price = z.infer<typeof price>;

/** The `prices` of a runner's config, by model id. They add to the built-in table and win over it. */
export const pricesConfig = z.record(z.string(), price);
export type Prices = z.infer<typeof pricesConfig>;

interface PriceReference extends Price {
  model: string;
  source: 'built-in' | 'config';
  /** The day on which the built-in table was compiled. */
  as_of?: string;
}

const AS_OF = '2026-12-25';

/** List prices in US dollars for a million tokens: input, cached input, output. */
const listPrices: Record<string, [number, number, number]> = {
  fable: [8, 0.2, 40],
  opus: [4, 0.2, 20],
  sonnet: [2, 0.1, 10],
  haiku: [0.1, 0.01, 0.5],
  'gpt-6.2-astra': [8, 0.4, 40],
  'gpt-6.2-sol': [2, 0.1, 10],
  'gpt-6.1-sol': [2, 0.1, 10],
  'gpt-6.1-terra': [1, 0.05, 5],
  'gpt-6-astra': [10, 1, 50],
  'gpt-6-sol': [2, 0.2, 10],
  'gpt-6-luna': [0.1, 0.01, 0.5],
  'gpt-5.6-sol': [4, 0.4, 20],
  'gpt-5.6-terra': [2, 0.2, 12],
  'gpt-5.6-luna': [0.2, 0.02, 1.2],
  'gpt-5.5': [5, 0.5, 30],
  'gemini-3.8-flash': [0.75, 0.075, 3.75],
  'gemini-3.5-flash-lite': [0.3, 0.03, 2.5],
  'gemini-3.1-pro-preview': [2, 0.2, 12],
  'gemini-3.1-pro-preview-customtools': [2, 0.2, 12],
  'gemini-3-flash-preview': [0.5, 0.05, 3],
  'gemini-2.5-pro': [1.25, 0.125, 10],
  'gemini-2.5-flash': [0.3, 0.03, 2.5],
};

const builtIn: Prices = Object.fromEntries(
  Object.entries(listPrices).map(([model, [input, cached, output]]) => [
    model,
    { input_usd_per_mtok: input, cached_input_usd_per_mtok: cached, output_usd_per_mtok: output },
  ]),
);

export type PriceTable = ReadonlyMap<string, Price>;

export function priceTable(configured: Prices = {}): PriceTable {
  return new Map(Object.entries({ ...builtIn, ...configured }));
}

export function priceReferences(configured: Prices = {}): PriceReference[] {
  return [...priceTable(configured)].map(([model, rates]) =>
    Object.hasOwn(configured, model)
      ? { model, ...rates, source: 'config' }
      : { model, ...rates, source: 'built-in', as_of: AS_OF },
  );
}

/** Claude's models are listed by family, as Claude Code's aliases name them. */
export function priceOf(model: string, prices: PriceTable): Price | undefined {
  return prices.get(model) ?? prices.get(model.match(/claude-.*?(fable|opus|sonnet|haiku)/)?.[1] ?? model);
}

export function estimateCost(counts: Counts, rates: Price): number {
  const cached = Math.min(counts.cached_input_tokens, counts.input_tokens);
  const microUsd =
    (counts.input_tokens - cached) * rates.input_usd_per_mtok +
    cached * (rates.cached_input_usd_per_mtok ?? rates.input_usd_per_mtok) +
    counts.output_tokens * rates.output_usd_per_mtok;
  return Math.round(microUsd) / 1e6;
}
