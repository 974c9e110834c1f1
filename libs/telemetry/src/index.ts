export * from './logger.ts';
export * from './metrics.ts';
export * from './prometheus.ts';
export * from './trace-context.ts';
export * from './tracer.ts';
