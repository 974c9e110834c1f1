import type { Meter, Observable } from '@opentelemetry/api';

type Labels<Label extends string> = Record<Label, string>;

export interface Counter<Label extends string> {
  inc(labels: Labels<Label>, amount?: number): void;
}

export interface Histogram<Label extends string> {
  observe(labels: Labels<Label>, value: number): void;
}

export interface Gauge<Label extends string> {
  /** `read` is asked at each scrape or export. It replaces any earlier one with these labels. */
  follow(labels: Labels<Label>, read: () => number): void;
}

/** Makes OpenTelemetry's instruments on each meter, with their labels as types. */
export class Instruments {
  constructor(private readonly meters: Meter[]) {}

  /** The SDK is asked for totals only at a scrape or export: its own `add` sorts and serialises the labels each time. */
  counter<Label extends string>(name: string, labelNames: Label[], description: string): Counter<Label> {
    const series = new Map<string, { labels: Labels<Label>; total: number }>();
    for (const meter of this.meters)
      report(meter.createObservableCounter(name, { description }), series, ({ total }) => total);
    return {
      inc(labels, amount = 1) {
        const key = keyOf(labelNames, labels);
        const found = series.get(key);
        if (found) found.total += amount;
        else series.set(key, { labels, total: amount });
      },
    };
  }

  histogram<Label extends string>(
    name: string,
    _labelNames: Label[],
    description: string,
    buckets: number[],
  ): Histogram<Label> {
    const options = { description, advice: { explicitBucketBoundaries: buckets } };
    const histograms = this.meters.map((meter) => meter.createHistogram(name, options));
    return {
      observe(labels, value) {
        for (const histogram of histograms) histogram.record(value, labels);
      },
    };
  }

  gauge<Label extends string>(name: string, labelNames: Label[], description: string): Gauge<Label> {
    const series = new Map<string, { labels: Labels<Label>; read: () => number }>();
    for (const meter of this.meters)
      report(meter.createObservableGauge(name, { description }), series, ({ read }) => read());
    return { follow: (labels, read) => void series.set(keyOf(labelNames, labels), { labels, read }) };
  }
}

function report<Series extends { labels: Labels<string> }>(
  instrument: Observable,
  all: Map<string, Series>,
  amountOf: (series: Series) => number,
): void {
  instrument.addCallback((result) => {
    for (const series of all.values()) result.observe(amountOf(series), series.labels);
  });
}

function keyOf<Label extends string>(labelNames: Label[], labels: Labels<Label>): string {
  let key = '';
  for (const name of labelNames) key += `${labels[name]}\n`;
  return key;
}
