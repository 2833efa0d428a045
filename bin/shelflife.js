#!/usr/bin/env node
await import('../dist/services/lab/src/cli/main.js');
