FROM python:3.11-slim AS build
RUN python -m venv /opt/toolsoak
WORKDIR /source
COPY . .
RUN /opt/toolsoak/bin/pip install --no-cache-dir --constraint constraints.txt '.[email]' && /opt/toolsoak/bin/toolsoak check --live email

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 toolsoak
COPY --from=build /opt/toolsoak /opt/toolsoak
ENV PATH=/opt/toolsoak/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/toolsoak
ENTRYPOINT ["toolsoak"]
CMD ["--help"]
