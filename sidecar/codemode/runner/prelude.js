// Sets up the globals of one execution. Values cross to the host as JSON text.
(host) => {
  const { parse, stringify } = JSON;
  const encode = (value) => stringify(value, (_, v) => (typeof v === 'bigint' ? String(v) : v)) ?? 'null';
  const show = (value) => {
    if (typeof value !== 'object' || value instanceof Error) return String(value);
    try {
      return encode(value);
    } catch {
      return String(value);
    }
  };

  globalThis.console = {};
  for (const [method, level] of Object.entries({ log: 'log', debug: 'log', info: 'info', warn: 'warn', error: 'error' })) {
    console[method] = (...values) => host.log(level, values.map(show).join(' '));
  }
  globalThis.setTimeout = (callback, ms, ...args) => host.after(Number(ms) || 0, () => callback(...args));
  globalThis.clearTimeout = (id) => host.cancel(Number(id) || 0);

  const request = async (op, name, value) => {
    const reply = await host.request(op, name, encode(value ?? {}));
    if (reply.failed) throw new Error(reply.text);
    return reply;
  };
  return {
    tool: (name) => async (args) => parse((await request('call', name, args)).text),
    snippet: (name) => async (input) => {
      const { request: id, text } = await request('snippet', name, input);
      try {
        const result = await host.compile(text, `snippet_${name}`)(parse(encode(input ?? {})));
        host.returned(id, encode(result));
        return result;
      } catch (error) {
        host.threw(id, error);
        throw error;
      }
    },
    main: async (code) => encode(await code()),
  };
};
