{{- /* Argo CD's two functions. Each is given the list of its arguments, with the text last. */ -}}

{{- define "normalize" -}}
  {{- regexReplaceAll "[^-a-z0-9.]" (lower (last .)) "-" | trunc 253 | trimAll "-." -}}
{{- end -}}

{{- /* Its optional arguments are the longest length, and whether to cut only between words. */ -}}
{{- define "slugify" -}}
  {{- $slug := regexReplaceAll "[-.]+" (include "normalize" .) "-" -}}
  {{- $longest := int (ternary (first .) 50 (gt (len .) 1)) -}}
  {{- $keepsWords := or (lt (len .) 3) (index . 1) -}}
  {{- $start := trunc (int (add1 $longest)) $slug -}}
  {{- if and $keepsWords (gt (len $slug) $longest) (contains "-" $start) -}}
    {{- regexReplaceAll "-[^-]*$" $start "" -}}
  {{- else -}}
    {{- trunc $longest $slug -}}
  {{- end -}}
{{- end -}}

{{- /* `tpl` takes out the `<no value>` of a missing key, unless that is in JSON by then. */}}
results:
{{- range .Values.expansions }}
  - {{ tpl (print `{{ define "one" }}{{ "" }}` .template `{{ end }}{{ include "one" . | toJson }}`) .data }}
{{- end }}
