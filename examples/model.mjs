export function modelFromEnvironment() {
  const {
    WAYPOST_PROVIDER: provider,
    WAYPOST_MODEL: model,
    WAYPOST_BASE_URL: baseUrl,
    WAYPOST_API_KEY: apiKey,
  } = process.env;
  if (provider || model || baseUrl) return { provider: provider ?? "openai-compatible", model, baseUrl, apiKey };
}
