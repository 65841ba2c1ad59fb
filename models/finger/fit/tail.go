package main
import ("fmt";"os";"slices";"time";"math";"strings"; "keyprint/models/finger/internal/ridge")
func fitTails([]subject) error {return nil}
func q(v []float32,k float32,ps ...float64)string{ v=slices.Sorted(slices.Values(v)); s:=""; for _,p:=range ps{s+=fmt.Sprintf(" %5.2f",k*v[int(p*float64(len(v)-1))])}; return s}
func measure(all []subject) error {
 t0:=time.Now()
 n:=0
 all=only(only(all,fitted),func(s subject)bool{n++;return strings.Contains(s.set,"fvc")||n%2==0})
 if c:=int(ridge.T("crop",0));c>0{all=cropped(all,c)}
 scheme:="soft-bch"; if ridge.T("gate",0)>0{scheme="minutiae"}
 t,err:=runTrials(all,scheme,ridge.T("imp",0.3),0); if err!=nil{return err}
 var imp []float32; for _,v:=range t.impostors{imp=append(imp,v...)}
 var m,s float64; for _,x:=range imp{m+=float64(x);s+=float64(x*x)}; m/=float64(len(imp)); s=math.Sqrt(s/float64(len(imp))-m*m)
 so:=slices.Sorted(slices.Values(imp)); a,b:=so[len(so)*9/10],so[len(so)*99/100]; thr:=b+2.7*(b-a)
 g,r,below:=0,0,0; for k:=range t.genuine{g+=t.genuine[k];r+=t.rejected[k]}; for _,x:=range t.scores{if x<thr{below++}}
 fmt.Printf("[%s] FR %d/%d (scored %d) gated %d gen%s | imp %d %.2f±%.2f%s thr %.1f below %d  %.1fs\n",os.Getenv("TUNE"),r,g,len(t.scores),t.gated,q(t.scores,40,0,.02,.05,.1,.25,.5),len(imp),40*m,40*s,q(imp,40,.99,1),40*thr,below,time.Since(t0).Seconds())
 return nil}
