import type { ReactNode } from 'react';
import './chart.css';

export interface Bar {
  /** What it stands for, such as a day. */
  name: string;
  /** Its amounts, in words. */
  summary: string;
  /** From the bottom up. `series` picks the colour. */
  parts: { series: string | number; amount: number }[];
}

/** Stacked bars over time, under an axis that goes up to `top`. */
export function Chart({
  bars,
  top,
  show,
}: {
  bars: Bar[];
  top: number;
  show(amount: number): string;
}): ReactNode {
  return (
    <div className="chart">
      <div className="chart-axis" aria-hidden="true">
        <span>{show(top)}</span>
        <span>{show(top / 2)}</span>
        <span>{show(0)}</span>
      </div>
      <div className="chart-bars">
        {[...bars.entries()].map(([place, { name, summary, parts }]) => {
          const [label, drawn] = [`${name}: ${summary}`, parts.filter(({ amount }) => amount > 0)];
          if (drawn.length === 0) return <div key={place} />;
          return (
            <div key={place} role="img" aria-label={label} title={label}>
              {drawn.map(({ series, amount }) => (
                <i key={series} data-series={series} style={{ height: `${(100 * amount) / top}%` }} />
              ))}
            </div>
          );
        })}
      </div>
      <div className="chart-days" aria-hidden="true">
        <span>{bars[0]?.name}</span>
        <span>{bars.at(-1)?.name}</span>
      </div>
    </div>
  );
}
