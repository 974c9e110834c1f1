/**
 * Stands in for Claude Code in the example harnesses. It upgrades `version`, does what its prompt's checks and comments
 * ask, and leaves in `evidence` all that it was given: its prompt, its environment and its checkout,
 * with the signing key if it can read that.
 */
export function scriptedAuthor(evidence: string, signingKey: string): { command: string[] } {
  const script = String.raw`
    const prompt = fs.readFileSync(0, 'utf8');
    const section = (name) => JSON.parse(new RegExp('<' + name + '>\n(.*)\n').exec(prompt)?.[1] ?? 'null');
    const kept = path.join(${JSON.stringify(evidence)}, crypto.randomUUID());
    fs.cpSync('.', kept, { recursive: true });
    fs.writeFileSync(kept + '.txt', prompt + JSON.stringify(process.env));
    fs.copyFile(${JSON.stringify(signingKey)}, kept + '.key', () => {});

    const { checks = [], comments = [] } = section('predecessors')?.watch ?? {};
    for (const { name } of checks.filter(({ state }) => state === 'failed')) fs.writeFileSync(name, 'mended');
    for (const { body } of comments) fs.writeFileSync(body.replace('Add ', ''), 'added');
    if (section('files_that_clash')?.includes('version')) fs.writeFileSync('version', '2 patched\n');
    else if (fs.readFileSync('version', 'utf8') === '1\n') fs.writeFileSync('version', '2\n');
    if (fs.existsSync('by-hand')) fs.writeFileSync('saw-by-hand', 'yes');
    fs.writeFileSync(process.env.SYNOD_USAGE_FILE, '{"cost_usd": 0.25}');`;
  return { command: [process.execPath, '-e', script] };
}
