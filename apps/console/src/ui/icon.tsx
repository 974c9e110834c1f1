import type { ReactNode } from 'react';

const PATHS = {
  home: 'M2.5 7.5L8 2.5l5.5 5v6H10v-4H6v4H2.5z',
  runs: 'M5 3l8 5-8 5z',
  approvals: 'M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14',
  harnesses: 'M2 2h4v4H2zM10 10h4v4h-4zM4 6v4a2 2 0 002 2h4M6 4h4a2 2 0 012 2v4',
  triggers: 'M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z',
  board: 'M2.5 2.5h3v11h-3zM8 2.5v8M10.5 2.5h3v6h-3z',
  tasks: 'M3 4l4 4-4 4M8.5 12H13',
  sessions: 'M2.5 3h11v8H7l-3 2.5V11H2.5z',
  retention: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9M6.75 7v4M9.25 7v4',
  runners: 'M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01',
  teams:
    'M6 7.5a2.25 2.25 0 100-4.5 2.25 2.25 0 000 4.5zM1.5 13a4.5 3.5 0 019 0M10.5 3.25a2.25 2.25 0 010 4M12 9.9a4 3.5 0 012.5 3.1',
  tokens: 'M5 13.5a2.75 2.75 0 100-5.5 2.75 2.75 0 000 5.5zM7 8.75L13 2.5M11 4.75l2 2',
  notifications: 'M3 11.5h10l-1.25-2V6.5a3.75 3.75 0 00-7.5 0v3zM6.75 13.75h2.5',
  connections: 'M6 2v3M10 2v3M4 5h8v2.5a4 4 0 01-8 0zM8 11.5V14',
  usage: 'M3.5 13.5V9M8 13.5v-11M12.5 13.5V6',
  audit: 'M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2',
  theme: 'M8 2a6 6 0 100 12A6 6 0 008 2v12M8 5l3.5-1.5M8 8.5L13.5 6M8 12l5.5-2.5',
  keys: 'M1.5 4h13v8h-13zM4.5 6.75h.01M8 6.75h.01M11.5 6.75h.01M5.5 9.5h5',
  leave: 'M6 2.5H3v11h3M10.5 5l3 3-3 3M13.5 8H6.5',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3',
  plain: 'M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5',
  caution: 'M8 2.5l6 10.5H2zM8 6.75v2.75M8 11.25h.01',
  close: 'M4 4l8 8M12 4l-8 8',
  good: 'M3.5 8.5l3 3 6-7',
  bad: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  busy: 'M8 2.5A5.5 5.5 0 112.5 8',
  waiting: 'M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 5v3l2 1.2',
  quiet: 'M4.5 8h7',
};
export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
