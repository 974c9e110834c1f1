import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import './styles/index.css';
import { startSignIn } from './api/credentials.ts';
import { signInFromLinks } from './api/link.ts';
import { queries } from './api/queries.ts';
import { App } from './shell/app.tsx';
import { restoreTheme } from './shell/theme.tsx';

startSignIn();
signInFromLinks();
restoreTheme();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
