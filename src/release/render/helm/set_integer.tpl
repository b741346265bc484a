{{- /* Given a chart, the steps of a path in its values, and the integer to put there. */ -}}
{{- define "topogen.setInteger" -}}
  {{- $chart := index . 0 -}}
  {{- $path := index . 1 -}}
  {{- $integer := index . 2 -}}

  {{- $holder := $chart.Values -}}
  {{- range initial $path -}}
    {{- $holder = index $holder . -}}
  {{- end -}}
  {{- $_ := set $holder (last $path) (int64 $integer) -}}

  {{- /* Each subchart has its own copy of the globals. */ -}}
  {{- if eq (first $path) "global" -}}
    {{- range $chart.Subcharts -}}
      {{- include "topogen.setInteger" (list . $path $integer) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
