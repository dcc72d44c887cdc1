/** What `work` gives or throws, as a value. */
export function attempt<Value>(work: () => Value): { value?: Value; error?: Error } {
  try {
    return { value: work() };
  } catch (error) {
    return { error: error as Error };
  }
}
