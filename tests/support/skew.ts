/** For `NODE_OPTIONS`. It makes SIGUSR2 move a process's clock, and the next one move it back. */
export function skewOnSignal(skewMs: number): string {
  const code = `const { now } = Date; let skew = 0; Date.now = () => now() + skew;
    process.on('SIGUSR2', () => { skew = skew ? 0 : ${skewMs}; });`;
  return `--import=data:text/javascript,${encodeURIComponent(code)}`;
}
