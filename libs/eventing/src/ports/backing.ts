import type { BlobStore } from './blob-store.ts';
import type { Bus } from './bus.ts';
import type { EventStore } from './event-store.ts';
import type { ViewStore } from './view-store.ts';

/** The four ports, as one process has them. No service knows which adapters stand behind them. */
export interface Backing {
  events: EventStore;
  views: ViewStore;
  blobs: BlobStore;
  bus: Bus;
  /** Names this very copy of the data. A restore from a dump, or a copy of the data folder, has another. */
  copyId: string;
  /** Finishes the writes in hand, then disconnects. */
  close(): Promise<void>;
}
